"""A labelled photo, and its pixels."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from evaluator.boxes import Boxes, grown

UNKNOWN = "unknown"
MOST_PIXELS = 500_000_000
Image.MAX_IMAGE_PIXELS = None  # its default refuses real survey photos; the reader applies MOST_PIXELS


@dataclass(frozen=True, eq=False)
class Photo:
    id: str  # the file's stem
    path: Path
    width: int
    height: int
    boxes: Boxes
    digest: str = ""  # of the file's bytes
    upright: bool = True  # whether the labels were drawn after EXIF rotation
    structure: str = UNKNOWN
    surface: str = UNKNOWN
    group: str | None = None
    split: str | None = None

    def expanded(self, pixels: float) -> "Photo":
        return replace(self, boxes=grown(self.boxes, pixels, self.width, self.height))

    def size_within(self, long_side_px: int) -> tuple[int, int]:
        scale = long_side_px / max(self.width, self.height)
        return max(1, round(self.width * scale)), max(1, round(self.height * scale))

    def picture(self, long_side_px: int) -> Image.Image:
        """RGB pixels, turned the way that the labels see them and scaled to this long side."""
        with Image.open(self.path) as stored:
            stored.draft(None, (long_side_px, long_side_px))
            image = ImageOps.exif_transpose(stored) if self.upright else stored
            if image.mode.startswith("I;16"):  # convert() would clip these to white
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            return image.convert("RGB").resize(self.size_within(long_side_px), Image.Resampling.BICUBIC)
