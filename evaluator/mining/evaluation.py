"""Scores, overall and by slice, with the slices ranked by what mending them would recover."""

from collections.abc import Sequence

import numpy as np

from evaluator.boxes import Floats
from evaluator.mining.bootstrap import DRAWS, FEWEST_GROUPS, Bootstrap, Estimate, Weighting
from evaluator.mining.curves import Curve, ratio
from evaluator.mining.faults import FAULTS, Fault
from evaluator.mining.findings import find
from evaluator.mining.many_to_many import coverage
from evaluator.mining.matching import IOU_THRESHOLDS, Match
from evaluator.mining.mending import Mending
from evaluator.mining.scores import Evaluation, Recoverable, Score
from evaluator.mining.screening import Screening
from evaluator.mining.suspects import described, suspects
from evaluator.mining.tally import EVERYTHING, Slice, Tally

_PRIOR_GROUPS = (
    5  # a slice's shrunk score is as if it had this many more groups, which score as the whole does
)
_MOST_SUSPECTS = 100
_SHARES = ("ap50", "ap50_95", "m2m_ap", "shrunk_ap50", "recall", "photo_recall", "review_share")


def evaluate(matches: Sequence[Match], confidence: float | None = None, draws: int = DRAWS) -> Evaluation:
    return evaluate_tally(Tally(matches, confidence), draws)


def evaluate_tally(tally: Tally, draws: int = DRAWS) -> Evaluation:
    """With no draws there are no intervals and no findings."""
    scorer = _Scorer(tally, draws)
    slices = [scorer.score(tally.slice(key)) for key in tally.keys]
    slices.sort(
        key=lambda s: (s.groups < FEWEST_GROUPS, -(s.recoverable_ap50 or 0), -sum(s.errors.values()), s.name)
    )
    return Evaluation(
        **dict(scorer.score(scorer.whole)),
        confidence=tally.confidence,
        recoverable_by_error=scorer.recoverable_by_error(),
        possibly_missing_labels=tuple(described(tally, each) for each in suspects(tally)[:_MOST_SUSPECTS]),
        slices=tuple(slices),
    )


class _Scorer:
    def __init__(self, tally: Tally, draws: int) -> None:
        self.whole, self._tally = tally.slice(EVERYTHING), tally
        self._bootstrap, self._traits = Bootstrap(tally.groups, draws), tally.traits if draws else None
        self._mending = {
            each: Mending(self.whole, each) for each in (self._bootstrap.exact, self._bootstrap.drawn)
        }
        covered = [coverage(each.photo.boxes, each.detections) for each in tally.matches]
        self._on_cracks = tally.ranked([each.right for each in covered]) > 0
        self._covered_at = np.concatenate([each.found_at for each in covered])

    def score(self, part: Slice) -> Score:
        estimates, screening, exact = self._bootstrap.estimates, Screening(part), self._bootstrap.exact
        figures = estimates(
            lambda each: self._of_cracks(part, each) | screening.of_cracked(each), part.cracked_groups
        )
        figures |= estimates(screening.of_undamaged, screening.undamaged_groups)
        figures |= estimates(lambda each: self._of_errors(part, each), part.groups)
        return Score.model_validate(
            {name: each.value for name, each in figures.items()}
            | {
                "structure": part.key[0],
                "surface": part.key[1],
                "images": len(part.photos),
                "boxes": len(part.boxes),
                "groups": part.groups,
                "cracked_groups": part.cracked_groups,
                "errors": {fault.key: figures[fault.key].value for fault in FAULTS},
                "intervals": {name: _capped(name, each) for name, each in figures.items() if each.interval},
                "finding": None if self._traits is None else find(part, self._traits, self._bootstrap),
                "precision": part.curves(exact)[0].sampled(),
                "m2m_precision": self._many_to_many(part, exact).sampled(),
            }
        )

    def recoverable_by_error(self) -> dict[str, Recoverable]:
        def figures(weighting: Weighting) -> dict[str, Floats]:
            return {fault.key: self._mending[weighting].recovered(self.whole, fault) for fault in FAULTS}

        estimates = self._bootstrap.estimates(figures, self.whole.cracked_groups)
        return {
            name: Recoverable(ap50=each.value, interval=each.interval) for name, each in estimates.items()
        }

    def _of_cracks(self, part: Slice, weighting: Weighting) -> dict[str, Floats]:
        aps = [curve.area() for curve in part.curves(weighting, len(IOU_THRESHOLDS))]
        found = part.boxes[self._tally.box_fault[part.boxes] == Fault.NONE]
        own = part.cracked_groups / (part.cracked_groups + _PRIOR_GROUPS)
        return {
            "ap50": aps[0],
            "ap50_95": np.mean(aps, axis=0),
            "m2m_ap": self._many_to_many(part, weighting).area(),
            "shrunk_ap50": own * aps[0] + (1 - own) * self._mending[weighting].before,
            "recall": ratio(part.box_total(weighting, found), part.box_total(weighting)),
        }

    def _of_errors(self, part: Slice, weighting: Weighting) -> dict[str, Floats]:
        tally, figures = self._tally, {"recoverable_ap50": self._mending[weighting].recovered(part)}
        of_boxes, of_detections = tally.box_fault[part.boxes], tally.fault[part.detections]
        for fault in FAULTS:
            counted = (
                tally.box_group[part.boxes[of_boxes == fault]]
                if fault < Fault.DUPLICATE
                else tally.group[part.detections[of_detections == fault]]
            )
            figures[fault.key] = weighting.total(counted)
        return figures

    def _many_to_many(self, part: Slice, weighting: Weighting) -> Curve:
        """Its thresholds are scores, not ranks, so the order of ties plays no part."""
        tally, right = self._tally, part.detections[self._on_cracks[part.detections]]
        found = part.boxes[np.isfinite(self._covered_at[part.boxes])]
        thresholds = weighting.thresholds(-np.concatenate([tally.scores[right], self._covered_at[found]]))
        return Curve.of(
            weighting.running(-tally.scores[right], tally.group[right], thresholds),
            weighting.running(-tally.scores[part.detections], tally.group[part.detections], thresholds),
            weighting.running(-self._covered_at[found], tally.box_group[found], thresholds),
            part.box_total(weighting),
        )


def _capped(name: str, estimate: Estimate) -> list[float]:
    return [min(end, 1) if name in _SHARES else end for end in estimate.interval or ()]
