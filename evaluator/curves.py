"""Precision-recall curves as pycocotools takes them. AP is the mean of a curve."""

from collections.abc import Sequence

import numpy as np

from evaluator.boxes import Flags, Floats
from evaluator.matching import Match

RECALLS = np.linspace(0, 1, 101)
_USUAL_CONFIDENCE = 0.25


def sampled(precision: Floats, recall: Floats) -> Floats:
    """The best precision at or beyond each of RECALLS. Recall must not fall along the arrays."""
    best_ahead = np.maximum.accumulate(np.append(precision, 0)[::-1])[::-1]
    return np.asarray(best_ahead[np.searchsorted(recall, RECALLS)])


def curve(hits: Flags, boxes: int) -> Floats:
    """From the hits of predictions in order of falling score."""
    right = np.cumsum(hits)
    return sampled(right / np.arange(1, len(hits) + 1), right / boxes)


def ranked(scores: Sequence[Floats], flags: Sequence[Flags]) -> tuple[Floats, Flags]:
    """Pools the predictions of several photos, best first. `flags` has predictions on its last axis."""
    pooled = np.concatenate(scores)
    order = np.argsort(-pooled, kind="stable")
    return pooled[order], np.concatenate(flags, axis=-1)[..., order]


def ends_of_ties(scores: Floats) -> Flags:
    """Where a threshold can cut a ranked list."""
    return np.asarray(np.diff(scores, append=-np.inf) < 0)


def best_confidence(matches: Sequence[Match]) -> float:
    """The threshold with the highest F1 at IoU 0.5."""
    scores, hits = ranked([each.detections.scores for each in matches], [each.hits[0] for each in matches])
    if not hits.any():
        return _USUAL_CONFIDENCE
    boxes = sum(len(each.photo.boxes) for each in matches)
    f1 = 2 * np.cumsum(hits) / (np.arange(1, len(hits) + 1) + boxes)
    return float(scores[np.argmax(f1 * ends_of_ties(scores))])
