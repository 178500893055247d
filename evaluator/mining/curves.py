"""Precision-recall curves as pycocotools takes them, for many weightings of the photos at once."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evaluator.boxes import Floats

RECALLS = np.linspace(0, 1, 101)


def ratio(part: Floats, whole: Floats) -> Floats:
    """NaN where there is no whole."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


def down_the_rows(join: np.ufunc, table: Floats) -> Floats:
    """`join.accumulate` in place. numpy's own walks each column in turn, which is slow on a wide table."""
    if table.shape[1] == 1:
        return np.asarray(join.accumulate(table, out=table))
    for above, row in pairwise(table):
        join(above, row, out=row)
    return table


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
        recall = np.fmax(self.recall, 0)
        nearest = np.rint(recall * 100).astype(np.intp)
        reached = nearest + (RECALLS[nearest] <= recall)  # how many of RECALLS
        area = np.einsum("ij,ij->j", self._best_ahead(), np.diff(reached, axis=0, prepend=0)) / len(RECALLS)
        return np.where(np.isnan(self.recall[0]), np.nan, area)

    def sampled(self) -> tuple[float, ...]:
        """The first weighting's best precision at or beyond each of RECALLS."""
        best = np.append(self._best_ahead()[:, 0], 0)[np.searchsorted(self.recall[:, 0], RECALLS)]
        return () if np.isnan(self.recall[0, 0]) else tuple(best.round(4).tolist())

    def _best_ahead(self) -> Floats:
        return down_the_rows(np.maximum, self.precision.copy()[::-1])[::-1]
