"""The Many-to-Many metric: several predictions may share a crack, and several cracks a prediction."""

from dataclasses import dataclass

import numpy as np

from evaluator.boxes import Boxes, Flags, Floats, areas, within
from evaluator.predictions import Detections

_HALF = 0.5 - 1e-9  # exactly half counts, whatever the rounding


@dataclass(frozen=True)
class Coverage:
    right: Flags  # per prediction: the union of the true boxes covers half of it
    found_at: Floats  # per true box: the highest confidence at which predictions cover half of it, else -inf


def coverage(truth: Boxes, detections: Detections) -> Coverage:
    """`detections` come best first."""
    boxes, scores = detections.boxes, detections.scores
    return Coverage(_covered_by(boxes, truth), np.array([_found_at(box, boxes, scores) for box in truth]))


def _grid(boxes: Boxes) -> tuple[Floats, Floats, list[tuple[slice, slice]]]:
    """Cuts the plane along every edge of the boxes: the lines in x and y, and the cells of each box."""
    xs, ys = np.unique(boxes[:, 0::2]), np.unique(boxes[:, 1::2])
    spans = zip(
        np.searchsorted(xs, boxes[:, 0::2]).tolist(),
        np.searchsorted(ys, boxes[:, 1::2]).tolist(),
        strict=True,
    )
    return xs, ys, [(slice(*x), slice(*y)) for x, y in spans]


def _covered_by(boxes: Boxes, truth: Boxes) -> Flags:
    if not len(truth):
        return np.zeros(len(boxes), bool)
    xs, ys, cells = _grid(truth)
    inside = np.zeros((len(xs) - 1, len(ys) - 1))
    for cell in cells:
        inside[cell] = 1
    widths = np.diff(np.clip(xs, boxes[:, :1], boxes[:, 2:3]))
    heights = np.diff(np.clip(ys, boxes[:, 1:2], boxes[:, 3:]))
    overlap = (widths @ inside * heights).sum(axis=1)
    return np.asarray((overlap > 0) & (overlap >= _HALF * areas(boxes)))


def _found_at(true_box: Floats, boxes: Boxes, scores: Floats) -> float:
    parts = within(boxes, true_box)
    touching = np.flatnonzero(areas(parts) > 0)
    if not len(touching):
        return -np.inf
    xs, ys, cells = _grid(parts[touching])
    first = np.full((len(xs) - 1, len(ys) - 1), len(cells))  # the best prediction over each cell
    for rank in reversed(range(len(cells))):
        first[cells[rank]] = rank
    gained = np.bincount(first.ravel(), np.outer(np.diff(xs), np.diff(ys)).ravel(), len(cells))
    enough = np.flatnonzero(np.cumsum(gained[: len(cells)]) >= _HALF * areas(true_box[None])[0])
    return float(scores[touching[enough[0]]]) if len(enough) else -np.inf
