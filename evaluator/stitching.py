"""Joins the predictions for a photo's tiles into predictions for the photo."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from evaluator.boxes import Boxes, Flags, Window, areas, as_boxes, hull, overlaps, within
from evaluator.predictions import Detections

_EDGE = 0.03  # of a tile: a box this near to its edge was cut off there
_LEAST_SCORE_RATIO = 0.2  # or faint guesses would stretch a sure box


def stitched(windows: Sequence[Window], tiles: Sequence[Detections]) -> Detections:
    """Boxes are in the photo's pixels. The parts of one crack become one box, with their best score."""
    firsts = np.cumsum([0, *(len(each.scores) for each in tiles)])
    boxes, scores = (
        np.concatenate([each.boxes for each in tiles]),
        np.concatenate([each.scores for each in tiles]),
    )
    linked, frames = DisjointSet(range(len(scores))), as_boxes(windows)
    for one, frame in enumerate(frames):
        for other in (one + 1 + np.flatnonzero(overlaps(frame[None], frames[one + 1 :])[0])).tolist():
            for first, second in _partners(tiles[one], tiles[other], windows[one], windows[other]):
                linked.merge(int(firsts[one] + first), int(firsts[other] + second))
    cracks = sorted(sorted(each) for each in linked.subsets())
    return Detections(
        as_boxes([hull(boxes[each]) for each in cracks]), np.array([scores[each].max() for each in cracks])
    ).best_first()


def _partners(first: Detections, second: Detections, one: Window, other: Window) -> Iterator[tuple[int, int]]:
    """Each box has at most one partner in each other tile, and the surest pairs are made first."""
    strip = within(as_boxes(one), other)[0]
    ours, theirs = within(first.boxes, strip), within(second.boxes, strip)
    shared = overlaps(ours, theirs)
    same = shared >= np.minimum.outer(areas(ours), areas(theirs)) / 2
    # A slanting crack's two boxes meet only at their corners.
    crossing = np.outer(_cut_off(first.boxes, one, other), _cut_off(second.boxes, other, one))
    lower, higher = (pick.outer(first.scores, second.scores) for pick in (np.minimum, np.maximum))
    rows, columns = np.nonzero((shared > 0) & (same | crossing) & (lower >= _LEAST_SCORE_RATIO * higher))
    fit = shared[rows, columns] / (areas(ours)[rows] + areas(theirs)[columns] - shared[rows, columns])
    taken = set()
    for at in np.argsort(-fit * lower[rows, columns], kind="stable"):
        if (0, rows[at]) not in taken and (1, columns[at]) not in taken:
            taken |= {(0, rows[at]), (1, columns[at])}
            yield rows[at], columns[at]


def _cut_off(boxes: Boxes, own: Window, other: Window) -> Flags:
    """At an edge of their tile beyond which the other tile goes on."""
    beyond = np.subtract(other, own) * [-1, -1, 1, 1] > 0
    return np.asarray(
        (beyond & (np.abs(boxes - own) <= _EDGE * max(own[2] - own[0], own[3] - own[1]))).any(axis=1)
    )
