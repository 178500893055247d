"""Sorts a photo's errors, at one confidence, into their kinds."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from evaluator.boxes import Boxes, Indices, areas, hull
from evaluator.mining.matching import NOBODY, Match, Relations


class Fault(IntEnum):
    NONE = 0
    # A crack that was not found has one of these:
    MISS = 1
    POOR_FIT = 2
    SPLIT = 3
    MERGED = 4
    # A wrong prediction has the fault of the crack that it failed to find, or else one of these:
    DUPLICATE = 5
    FALSE_ALARM = 6

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def words(self) -> str:
        return self.key.replace("_", " ")


FAULTS = tuple(Fault)[1:]


@dataclass(frozen=True, slots=True)
class Faults:
    boxes: Indices
    detections: Indices  # NONE below the confidence


def sort_faults(match: Match, confidence: float) -> Faults:
    sure = int((match.detections.scores >= confidence).sum())
    found, owners, wrong = match.detections.boxes[:sure], match.owners[:sure], ~match.right[:sure]
    lost = match.found_at < confidence
    boxes, detections = np.where(lost, Fault.MISS, Fault.NONE), np.zeros(len(match.owners), int)
    detections[:sure] = np.where(owners == NOBODY, Fault.FALSE_ALARM, Fault.DUPLICATE) * wrong
    if sure and lost.any():
        relations = Relations.of(found, match.photo.boxes)
        for box in np.flatnonzero(lost):
            attempts = wrong & (owners == box)
            if relations.merged[:, box].any():
                boxes[box], attempts = Fault.MERGED, attempts | (wrong & relations.merged[:, box])
            elif attempts.any():
                boxes[box] = (
                    Fault.SPLIT if _are_pieces(found[attempts & relations.inside[:, box]]) else Fault.POOR_FIT
                )
            detections[:sure][attempts] = boxes[box]
    return Faults(boxes, detections)


def _are_pieces(boxes: Boxes) -> bool:
    """Not several guesses at the same part."""
    return len(boxes) > 1 and bool(areas(hull(boxes)[None])[0] >= 1.5 * areas(boxes).max())
