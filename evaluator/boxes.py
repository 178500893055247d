"""Boxes are (n, 4) arrays of left, top, right and bottom: pixel edges, counted from 0.

Other conventions are converted where files are read and written.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Boxes = NDArray[np.float64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def as_boxes(values: ArrayLike) -> Boxes:
    return np.array(values, dtype=float).reshape(-1, 4)


def clipped(boxes: Boxes, width: int, height: int) -> Boxes:
    return np.clip(boxes, 0, [width, height, width, height])


def grown(boxes: Boxes, pixels: float, width: int, height: int) -> Boxes:
    return clipped(boxes + np.array([-1, -1, 1, 1]) * pixels, width, height)


def areas(boxes: Boxes) -> Floats:
    return np.asarray(np.prod(boxes[:, 2:] - boxes[:, :2], axis=1))


def to_xywh(boxes: Boxes) -> Floats:
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def from_xywh(boxes: Floats) -> Boxes:
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
