"""Precision-recall curves as pycocotools takes them, for many weightings of the photos at once."""

from dataclasses import dataclass

import numpy as np

from evaluator.boxes import Floats

RECALLS = np.linspace(0, 1, 101)


def ratio(part: Floats, whole: Floats) -> Floats:
    """NaN where there is no whole."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


@dataclass(frozen=True)
class Curve:
    """Each is (thresholds, weightings), from the strictest threshold down."""

    precision: Floats
    recall: Floats  # NaN without a true box

    @classmethod
    def of(cls, right: Floats, shown: Floats, found: Floats, boxes: Floats) -> "Curve":
        return cls(right / np.maximum(shown, 1), ratio(found, boxes))

    def area(self) -> Floats:
        """AP: the mean of `sampled`, for every weighting."""
        recall = np.nan_to_num(self.recall)
        nearest = np.rint(recall * 100).astype(np.intp)
        reached = nearest + (RECALLS[nearest] <= recall)  # how many of RECALLS
        area = np.einsum("ij,ij->j", self._best_ahead(), np.diff(reached, axis=0, prepend=0)) / len(RECALLS)
        return np.where(np.isnan(self.recall[0]), np.nan, area)

    def sampled(self) -> tuple[float, ...]:
        """The first weighting's best precision at or beyond each of RECALLS."""
        best = np.append(self._best_ahead()[:, 0], 0)[np.searchsorted(self.recall[:, 0], RECALLS)]
        return () if np.isnan(self.recall[0, 0]) else tuple(best.round(4).tolist())

    def _best_ahead(self) -> Floats:
        return np.maximum.accumulate(self.precision[::-1])[::-1]
