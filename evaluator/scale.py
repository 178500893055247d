"""The scale at which the detector sees photos: whole, or as overlapping tiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from evaluator.boxes import Window, areas, long_sides, within
from evaluator.photo import Photo

_OVERLAP = 0.2  # of a tile, at least
_SLACK = 1.25  # a photo up to this many tiles long is not worth cutting
_LEAST_AUTO_PX = 1024
_SLIVER = 0.15  # of a tile; under _OVERLAP, so that every box is kept in some tile


@dataclass(frozen=True)
class Scale:
    size_px: int  # the long side of what the detector is shown
    tile_px: int | None = None  # the original pixels that this stands for; None for whole photos

    def frame_px(self, photo: Photo) -> int:
        return self.tile_px if self.tile_px and photo.long_side > _SLACK * self.tile_px else photo.long_side

    def factor(self, photo: Photo) -> float:
        """From original pixels to the detector's."""
        return self.size_px / self.frame_px(photo)

    def windows(self, photo: Photo) -> list[Window]:
        def spans(length: int) -> list[tuple[int, int]]:
            side = min(self.frame_px(photo), length)
            count = math.ceil((length - side) / ((1 - _OVERLAP) * side)) + 1
            return [
                (start, start + side) for start in map(round, np.linspace(0, length - side, count).tolist())
            ]

        return [(x0, y0, x1, y1) for (y0, y1), (x0, x1) in product(spans(photo.height), spans(photo.width))]

    def zoom(self, photos: Sequence[Photo]) -> float:
        """How many tiles long the typical photo is."""
        return float(np.median([photo.long_side / self.frame_px(photo) for photo in photos]))

    def __str__(self) -> str:
        return f"{f'tiles of {self.tile_px} px' if self.tile_px else 'whole photos'} at {self.size_px} px"


def fitting_scale(photos: Sequence[Photo], size_px: int) -> Scale:
    """The smallest tiles that hold four boxes in five with room to spare.

    Smaller ones would keep more detail, but a long box does not say which of its tiles the crack crosses.
    """
    least = max(_LEAST_AUTO_PX, 2 * size_px)
    # The boxes of photos that stay whole in any case say nothing about tiles.
    if not (boxes := [each.boxes for each in photos if each.long_side > _SLACK * least and len(each.boxes)]):
        return Scale(size_px)
    wanted = max(least, 1.5 * float(np.percentile(long_sides(np.concatenate(boxes)), 80)))
    tiled = Scale(size_px, math.ceil(wanted / 256) * 256)
    return tiled if any(tiled.frame_px(photo) < photo.long_side for photo in photos) else Scale(size_px)


def tile(photo: Photo, window: Window) -> Photo | None:
    """The window as a photo of its own. None if it has only slivers of boxes: neither cracked nor bare."""
    left, top, right, bottom = window
    inside = within(photo.boxes, window)
    enough = (areas(inside) >= areas(photo.boxes) / 2) | (
        long_sides(inside) >= _SLIVER * max(right - left, bottom - top)
    )
    kept = inside[enough & (areas(inside) > 0)]
    if areas(inside).any() and not len(kept):
        return None
    return replace(
        photo, width=right - left, height=bottom - top, boxes=kept - [left, top, left, top], labelled=None
    )
