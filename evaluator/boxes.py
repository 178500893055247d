"""Boxes are (n, 4) arrays of left, top, right and bottom: pixel edges, counted from 0.

Other conventions are converted where files are read and written.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Boxes = NDArray[np.float64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int_]
Window = tuple[int, int, int, int]  # a part of a photo, given like a box


def as_boxes(values: ArrayLike) -> Boxes:
    return np.array(values, dtype=float).reshape(-1, 4)


def grown(boxes: Boxes, pixels: float, width: int, height: int) -> Boxes:
    return within(boxes + np.array([-1, -1, 1, 1]) * pixels, (0, 0, width, height))


def areas(boxes: Boxes) -> Floats:
    return np.asarray((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]))


def long_sides(boxes: Boxes) -> Floats:
    return np.asarray(np.maximum(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]))


def within(boxes: Boxes, window: ArrayLike) -> Boxes:
    left, top, right, bottom = np.asarray(window)
    return np.asarray(np.clip(boxes, [left, top, left, top], [right, bottom, right, bottom]))


def hull(boxes: Boxes) -> Floats:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def overlaps(first: Boxes, second: Boxes) -> Floats:
    """The (first, second) areas that they share."""
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    return np.asarray(np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0))


def to_xywh(boxes: Boxes) -> Floats:
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def from_xywh(boxes: Floats) -> Boxes:
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
