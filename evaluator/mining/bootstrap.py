"""Intervals from resampling whole groups, since photos of one group fail together.

A figure is written once, as a function of a Weighting, and yields a value for each of its columns.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evaluator.boxes import Floats, Indices
from evaluator.mining.curves import down_the_rows

DRAWS = 1000
FEWEST_GROUPS = 5
TAIL = 0.025  # beyond each end of an interval
_DRAWN_THRESHOLDS = 200  # twice AP's own recall points
Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Weighting:
    copies: NDArray[np.float32]  # (groups, columns): how often each group counts. The first column is all 1.
    most_thresholds: int | None = None

    def total(self, groups: Indices) -> Floats:
        """The number of items, given the group of each."""
        present, counts = np.unique(groups, return_counts=True)
        return np.asarray(counts.astype(np.float32) @ self.copies[present], float)

    def thresholds(self, keys: Floats | Indices) -> Floats:
        """Where a curve turns, after one before every item. Keys rise as scores fall."""
        turns = np.unique(keys)
        if self.most_thresholds and len(turns) > self.most_thresholds:
            turns = turns[np.linspace(0, len(turns) - 1, self.most_thresholds).round().astype(int)]
        return np.append(-np.inf, turns)

    def running(self, keys: Floats | Indices, groups: Indices, thresholds: Floats) -> Floats:
        """(thresholds, columns): the number of items with a key up to each."""
        rows = np.searchsorted(thresholds, keys)
        if self.copies.shape[1] == 1:
            return np.cumsum(np.bincount(rows, minlength=len(thresholds) + 1)[:-1], dtype=float)[:, None]
        kept, shape = rows < len(thresholds), (len(thresholds), len(self.copies))
        # By column, so that each group's copies are read once.
        counts = sparse.csc_array((np.ones(kept.sum(), np.float32), (rows[kept], groups[kept])), shape)
        return down_the_rows(np.add, (counts @ self.copies).astype(float))


@dataclass(frozen=True)
class Estimate:
    value: float | None
    interval: Interval | None = None  # 95%


class Bootstrap:
    """The same groups get the same draws, so two detectors are compared pair by pair."""

    def __init__(self, groups: int, draws: int = DRAWS) -> None:
        rng, copies = np.random.default_rng(0), np.ones((groups, 1 + draws), np.float32)
        for draw in range(draws):
            copies[:, 1 + draw] = np.bincount(rng.integers(groups, size=groups), minlength=groups)
        self.exact, self.drawn = (
            Weighting(np.ones((groups, 1), np.float32)),
            Weighting(copies, _DRAWN_THRESHOLDS),
        )

    def estimates(
        self, figures: Callable[[Weighting], Mapping[str, Floats]], groups: int, lowest: float = 0
    ) -> dict[str, Estimate]:
        """`groups` is the number of them on which these figures rest."""
        exact = {name: float(values[0]) for name, values in figures(self.exact).items()}
        drawn = figures(self.drawn) if groups >= FEWEST_GROUPS and self.drawn.copies.shape[1] > 1 else {}
        estimates = {name: Estimate(None if np.isnan(value) else value) for name, value in exact.items()}
        for name, values in drawn.items():
            if len(known := values[1:][~np.isnan(values[1:])]):
                ends = np.percentile(known, [100 * TAIL, 100 - 100 * TAIL])
                # The draws take a curve at fewer thresholds. What that costs the data itself is given back.
                low, high = np.maximum(ends + (exact[name] - values[0]), lowest)
                estimates[name] = Estimate(exact[name], (float(low), float(high)))
        return estimates
