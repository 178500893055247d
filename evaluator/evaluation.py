"""Scores, overall and by slice, with the slices ranked by their failures."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from evaluator.curves import best_confidence, curve, ranked
from evaluator.many_to_many import Coverage, coverage, many_to_many_curve
from evaluator.matching import Match


class Score(BaseModel):
    """A tag is None where the slice takes all its values. The APs are None where it has no true box."""

    model_config = ConfigDict(frozen=True)

    structure: str | None = None
    surface: str | None = None
    images: int
    boxes: int
    missed: int
    false_alarms: int
    ap50: float | None = None
    ap50_95: float | None = None
    m2m_ap: float | None = None
    precision: tuple[float, ...] = ()  # at IoU 0.5, for recall 0, 0.01, ... 1
    m2m_precision: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return " / ".join(filter(None, (self.structure, self.surface))) or "all"

    @property
    def kind(self) -> str:
        return " and ".join(tag for tag in ("structure", "surface") if getattr(self, tag)) or "all"


class Evaluation(Score):
    confidence: float  # at which misses and false alarms are counted
    slices: tuple[Score, ...]  # most failures first

    def by(self, kind: str) -> list[Score]:
        return [each for each in self.slices if each.kind == kind]


def evaluate(matches: Sequence[Match]) -> Evaluation:
    confidence = best_confidence(matches)
    members: dict[tuple[str | None, str | None], list[tuple[Match, Coverage]]] = defaultdict(list)
    for each in matches:
        pair = each, coverage(each.photo.boxes, each.detections)
        for structure in (None, each.photo.structure):
            for surface in (None, each.photo.surface):
                members[structure, surface].append(pair)
    overall, *slices = (_score(*tags, pairs, confidence) for tags, pairs in members.items())
    slices.sort(key=lambda each: (-each.missed - each.false_alarms, each.name))
    return Evaluation(**dict(overall), confidence=confidence, slices=tuple(slices))


def _score(
    structure: str | None, surface: str | None, pairs: list[tuple[Match, Coverage]], confidence: float
) -> Score:
    matches = [each for each, _ in pairs]
    counts = Score(
        structure=structure,
        surface=surface,
        images=len(matches),
        boxes=sum(len(each.photo.boxes) for each in matches),
        missed=sum(int(each.missed(confidence).sum()) for each in matches),
        false_alarms=sum(int(each.false_alarms(confidence).sum()) for each in matches),
    )
    if not counts.boxes:
        return counts
    _, hits = ranked([each.detections.scores for each in matches], [each.hits for each in matches])
    curves = np.array([curve(at_iou, counts.boxes) for at_iou in hits])
    shared = many_to_many_curve([covered for _, covered in pairs])
    return counts.model_copy(
        update={
            "ap50": float(curves[0].mean()),
            "ap50_95": float(curves.mean()),
            "m2m_ap": float(shared.mean()),
            "precision": tuple(curves[0].round(4).tolist()),
            "m2m_precision": tuple(shared.round(4).tolist()),
        }
    )
