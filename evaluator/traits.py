"""Measures what each labelled crack looks like. Sizes are in the detector's pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from evaluator.boxes import Floats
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
_WIDEST = 0.08  # of the frame: a wider dark patch is taken for shade


def measure(photo: Photo, picture: Image.Image, scale: Scale) -> Floats:
    """(boxes, TRAITS). The picture shows the whole photo, at any size."""
    zoom, factor, frame_px = picture.width / photo.width, scale.factor(photo), scale.frame_px(photo)
    reach, rows = max(3, round(_WIDEST * frame_px * zoom / 2)), []
    for box in photo.boxes:
        near, far = np.floor(box[:2] * zoom).astype(int), np.ceil(box[2:] * zoom).astype(int)
        far = np.minimum(far, picture.size)
        near = np.minimum(near, far - 1)
        start, stop = np.maximum(near - reach, 0), np.minimum(far + reach, picture.size)
        inner = tuple(slice(*ends) for ends in zip((near - start)[::-1], (far - start)[::-1], strict=True))
        width, contrast, light = _dark_line(
            np.asarray(picture.crop((*start, *stop)).convert("L")), inner, reach
        )
        # Length and direction are the box's: the label is surer than the pixels of a faint crack.
        across, down = box[2:] - box[:2]
        angle, share = np.degrees(np.arctan2(down, across)), 100 * across * down / frame_px**2
        length = np.hypot(across, down) * factor
        rows.append([width / zoom * factor, length, angle, min(angle, 90 - angle), contrast, share, light])
    return np.array(rows, float).reshape(-1, len(TRAITS))


def _dark_line(grey: NDArray[np.uint8], inner: tuple[slice, ...], reach: int) -> tuple[float, float, float]:
    """Width at half depth, contrast and the brightness of the wall, for the dark line in the box."""
    smooth = cv2.GaussianBlur(grey, (3, 3), 0.5)
    wall = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((2 * reach + 1,) * 2, np.uint8))[inner]
    depth = (wall - smooth[inner]) / np.maximum(wall, 16).astype(np.float32)
    length, light = max(depth.shape), float(np.median(wall)) / 255
    # A crack that spans its box has at least `length` pixels. Grain alone gives the floor.
    floor, peak = np.median(depth), np.partition(depth.ravel(), -length)[-length:].mean()
    floor = min(floor, peak / 3)
    dark = (depth > (peak + floor) / 2).view(np.uint8)
    count, parts, sizes, _ = cv2.connectedComponentsWithStats(dark)
    if count < 2:
        return 0, 0, light
    spans = np.append(0, sizes[1:, 2:4].max(axis=1))
    line = (spans >= spans.max() / 3)[parts]
    inwards = cv2.distanceTransform(np.pad(line, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return max(1, 4 * float(inwards[line].mean()) - 2), float(depth[line].mean() - floor), light
