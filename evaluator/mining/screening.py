"""Figures for someone who looks at whole photos, in the order of their highest score."""

import numpy as np

from evaluator.boxes import Floats, Indices
from evaluator.mining.bootstrap import Weighting
from evaluator.mining.curves import ratio
from evaluator.mining.tally import Slice

_FOUND_SHARE = 0.95


class Screening:
    def __init__(self, part: Slice) -> None:
        self._tally = tally = part.tally
        self._photos = part.photos
        self.best = np.full(len(tally.matches), -np.inf)  # by photo
        np.maximum.at(self.best, tally.photo[part.detections], tally.scores[part.detections])
        self.cracked = np.unique(tally.box_photo[part.boxes])
        self.undamaged = part.photos[tally.box_counts[part.photos] == 0]
        sure = part.detections[tally.scores[part.detections] >= tally.confidence]
        self.alarms = sure[tally.box_counts[tally.photo[sure]] == 0]

    @property
    def undamaged_groups(self) -> int:
        return len(np.unique(self._tally.photo_group[self.undamaged]))

    def of_cracked(self, weighting: Weighting) -> dict[str, Floats]:
        """Photos with one score must all be looked at, and so must those with no prediction."""
        thresholds = weighting.thresholds(-self.best[self.cracked])
        found, seen = (
            weighting.running(-self.best[some], self._tally.photo_group[some], thresholds)
            for some in (self.cracked, self._photos)
        )
        enough = np.argmax(found >= _FOUND_SHARE * found[-1] - 1e-9, axis=0)
        looked_at = np.take_along_axis(seen, enough[None], axis=0)[0]
        flagged = self.cracked[self.best[self.cracked] >= self._tally.confidence]
        return {
            "photo_recall": ratio(self._total(weighting, flagged), found[-1]),
            "review_share": ratio(looked_at, self._total(weighting, self._photos) * (found[-1] > 0)),
        }

    def of_undamaged(self, weighting: Weighting) -> dict[str, Floats]:
        alarms = weighting.total(self._tally.group[self.alarms])
        return {"false_alarms_per_undamaged_photo": ratio(alarms, self._total(weighting, self.undamaged))}

    def _total(self, weighting: Weighting, photos: Indices) -> Floats:
        return weighting.total(self._tally.photo_group[photos])
