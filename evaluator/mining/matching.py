"""Matches each photo's predictions to its true boxes once, by COCO's rule. Every slice is then a sum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pycocotools import mask

from evaluator.boxes import Boxes, Flags, Floats, Indices, areas, overlaps, to_xywh
from evaluator.photo import Photo
from evaluator.predictions import Detections, Predictions

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
NOBODY = -1
_TOUCHING_IOU = 0.1


@dataclass(frozen=True, slots=True)
class Match:
    photo: Photo
    detections: Detections  # best first
    hits: Indices  # rows of the IoU threshold's index, a detection and its box
    owners: Indices  # per detection: the box that it is an attempt at, or NOBODY
    found_at: Floats  # per true box: the score of its match at IoU 0.5, else -inf

    @property
    def right(self) -> Flags:
        """Per detection, at IoU 0.5."""
        return np.bincount(self.hits[self.hits[:, 0] == 0, 1], minlength=len(self.owners)) > 0


@dataclass(frozen=True)
class Relations:
    """Each is (detections, true boxes)."""

    iou: Floats
    inside: Flags  # half of the detection lies in the box
    merged: Flags  # the detection covers half of this box, and of another

    @classmethod
    def of(cls, found: Boxes, truth: Boxes) -> "Relations":
        shared = overlaps(found, truth)
        # pycocotools' own arithmetic, so that an IoU of exactly a threshold falls on the same side.
        iou = mask.iou(to_xywh(found), to_xywh(truth), [0] * len(truth)) if shared.size else shared
        covers = shared >= areas(truth) / 2
        merges = (covers.sum(axis=1) > 1) & ((shared * covers).sum(axis=1) >= _TOUCHING_IOU * areas(found))
        return cls(iou, (shared > 0) & (shared >= areas(found)[:, None] / 2), covers & merges[:, None])

    @property
    def touching(self) -> Flags:
        return (self.iou >= _TOUCHING_IOU) | self.inside | self.merged


def match(photos: Sequence[Photo], predictions: Predictions) -> list[Match]:
    return [_match(photo, predictions.get(photo.id, Detections()).best_first()) for photo in photos]


def _match(photo: Photo, found: Detections) -> Match:
    owners, found_at = np.full(len(found.scores), NOBODY), np.full(len(photo.boxes), -np.inf)
    hits = np.empty((0, 3), int)
    if len(owners) and len(found_at):
        relations = Relations.of(found.boxes, photo.boxes)
        nearness, hits = relations.iou * relations.touching, _greedy(relations.iou)
        owners = np.where(nearness.any(axis=1), nearness.argmax(axis=1), NOBODY)
        _, detections, boxes = hits[hits[:, 0] == 0].T
        owners[detections], found_at[boxes] = boxes, found.scores[detections]
    return Match(photo, found, hits, owners, found_at)


def _greedy(iou: Floats) -> Indices:
    """In order of score, each detection takes the free box that it fits best; of equal ones, the last."""
    rows, columns = np.nonzero(iou >= IOU_THRESHOLDS[0])
    order = np.lexsort((-columns, -iou[rows, columns], rows))
    pairs = list(zip(*(each[order].tolist() for each in (rows, columns, iou[rows, columns])), strict=True))
    hits = []
    for step, threshold in enumerate(IOU_THRESHOLDS.tolist()):
        pairs, taken, last = [pair for pair in pairs if pair[2] >= threshold], set(), NOBODY
        for detection, box, _ in pairs:
            if detection != last and box not in taken:
                taken.add(box)
                last = detection
                hits.append((step, detection, box))
    return np.array(hits, int).reshape(-1, 3)
