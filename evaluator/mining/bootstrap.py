"""Intervals from resampling whole groups, since photos of one group fail together.

A figure is written once, as a function of a Weighting, and yields a value for each of its columns.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evaluator.boxes import Floats, Indices

DRAWS = 1000
FEWEST_GROUPS = 5
_DRAWN_THRESHOLDS = 200  # twice AP's own recall points
Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Weighting:
    copies: NDArray[np.float32]  # (groups, columns): how often each group counts. The first column is all 1.
    most_thresholds: int | None = None

    def total(self, groups: Indices) -> Floats:
        """The number of items, given the group of each."""
        return np.asarray(self.running(np.zeros(len(groups)), groups, np.zeros(1))[0])

    def thresholds(self, keys: Floats | Indices) -> Floats:
        """Where a curve turns, after one before every item. Keys rise as scores fall."""
        turns = np.unique(keys)
        if self.most_thresholds and len(turns) > self.most_thresholds:
            turns = turns[np.linspace(0, len(turns) - 1, self.most_thresholds).round().astype(int)]
        return np.append(-np.inf, turns)

    def running(self, keys: Floats | Indices, groups: Indices, thresholds: Floats) -> Floats:
        """(thresholds, columns): the number of items with a key up to each."""
        rows, shape = np.searchsorted(thresholds, keys), (len(thresholds), len(self.copies))
        kept = rows < len(thresholds)
        counts = sparse.coo_array((np.ones(kept.sum(), np.float32), (rows[kept], groups[kept])), shape)
        # By column, each group's copies are read once. Sorting into that pays only with many draws.
        return np.asarray(
            np.cumsum(
                (counts.tocsc() if self.copies.shape[1] > 1 else counts) @ self.copies, axis=0, dtype=float
            )
        )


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
                # The draws take a curve at fewer thresholds. What that costs the data itself is given back.
                low, high = np.maximum(np.percentile(known, [2.5, 97.5]) + (exact[name] - values[0]), lowest)
                estimates[name] = Estimate(exact[name], (float(low), float(high)))
        return estimates
