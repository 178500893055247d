"""Measures what each labelled crack looks like. Sizes are in the detector's pixels."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from evaluator.boxes import Floats
from evaluator.dark_lines import dark_line
from evaluator.photo import Photo
from evaluator.scale import Scale


@dataclass(frozen=True)
class Trait:
    name: str
    low: str  # the words for cracks with a low value, around {}
    high: str
    middle: float | None = None  # where the words have a fixed meaning, the value that parts them

    def words(self, below: bool, limit: float) -> str:
        if self.middle is None or (limit <= self.middle) == below:
            return self.low if below else self.high
        return "{} that are not " + (self.high if below else self.low).removesuffix(" {}")


TRAITS = {
    "width_px": Trait("width", "thin {}", "wide {}"),
    "length_px": Trait("length", "short {}", "long {}"),
    "angle_deg": Trait("angle from level", "flat-lying {}", "steep {}", 45),
    "slant_deg": Trait("angle from level or upright", "level or upright {}", "diagonal {}", 22.5),
    "contrast": Trait("contrast", "faint {}", "stark {}"),
    "size_pct": Trait(
        "share of the frame", "{} that are small in the frame", "{} that are large in the frame"
    ),
    "light": Trait("brightness around it", "{} in the dark", "{} in bright light"),
}


def measure(photo: Photo, picture: Image.Image, scale: Scale) -> Floats:
    """(boxes, TRAITS). The picture shows the whole photo, at any size."""
    zoom, factor, frame_px = picture.width / photo.width, scale.factor(photo), scale.frame_px(photo)
    rows = []
    for box in photo.boxes:
        line = dark_line(picture, box * zoom, frame_px * zoom)
        # Length and direction are the box's: the label is surer than the pixels of a faint crack.
        across, down = box[2:] - box[:2]
        angle, share = np.degrees(np.arctan2(down, across)), 100 * across * down / frame_px**2
        width, length = line.width_px / zoom * factor, np.hypot(across, down) * factor
        rows.append([width, length, angle, min(angle, 90 - angle), line.contrast, share, line.light])
    return np.array(rows, float).reshape(-1, len(TRAITS))
