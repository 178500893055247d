"""False alarms so confident that the label may be what is missing."""

import numpy as np
from pydantic import BaseModel

from evaluator.boxes import Indices, to_xywh
from evaluator.mining.matching import NOBODY
from evaluator.mining.tally import Tally

_SURE = 0.5


class Suspect(BaseModel):
    image: str
    bbox: tuple[float, float, float, float]  # as in COCO
    score: float


def suspect_score(tally: Tally) -> float:
    """That of the typical right prediction, and no more than _SURE."""
    right = tally.found_at[tally.found_at >= tally.confidence]
    return min(float(np.median(right)), _SURE) if len(right) else _SURE


def suspects(tally: Tally) -> Indices:
    return np.flatnonzero((tally.owner == NOBODY) & (tally.scores >= suspect_score(tally)))


def described(tally: Tally, detection: int) -> Suspect:
    match, index = tally.located(detection)
    box = to_xywh(match.detections.boxes[index : index + 1])[0].round(1).tolist()
    return Suspect(image=match.photo.id, bbox=box, score=tally.scores[detection])
