"""The overall AP50 that mending some errors would recover."""

import numpy as np

from evaluator.boxes import Floats, Indices
from evaluator.mining.bootstrap import Weighting
from evaluator.mining.curves import Curve
from evaluator.mining.faults import Fault
from evaluator.mining.tally import Slice


class Mending:
    """A mended crack is found with the highest score, and a mended wrong prediction is gone."""

    def __init__(self, whole: Slice, weighting: Weighting) -> None:
        self._whole, self._weighting = whole, weighting
        self._right = whole.right()
        self._thresholds, self._boxes = weighting.thresholds(self._right), whole.box_total(weighting)
        self._found, self._shown = self._running(self._right), self._running(whole.detections)
        self.before = Curve.of(self._found, self._shown, self._found, self._boxes).area()

    def recovered(self, part: Slice, fault: Fault | None = None) -> Floats:
        """By mending the slice's errors of one kind, or of all."""
        tally = part.tally
        boxes, wrong = (
            own[faults[own] == fault if fault else faults[own] > 0]
            for own, faults in ((part.boxes, tally.box_fault), (part.detections, tally.fault))
        )
        # A crack that was found below the confidence gives up that match.
        late = self._right[np.isin(tally.owner[self._right], boxes)]
        gained = part.box_total(self._weighting, boxes) - self._running(late)
        found, shown = self._found + gained, self._shown + gained - self._running(wrong)
        return Curve.of(found, shown, found, self._boxes).area() - self.before

    def _running(self, detections: Indices) -> Floats:
        return self._whole.running(self._weighting, detections, self._thresholds)
