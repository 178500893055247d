"""Mean scores of repeated trainings, with intervals that cover both the photos and the seeds."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from evaluator.boxes import Floats
from evaluator.mining.bootstrap import TAIL, Bootstrap, Estimate, Weighting
from evaluator.mining.tally import EVERYTHING, Tally


def mean_ap50(tallies: Sequence[Tally], baselines: Sequence[Tally] = ()) -> Estimate:
    """A tally for each seed, all on the same photos; with baselines, the mean of the paired differences.

    The two margins add in quadrature. Resampling a few seeds would understate theirs, so it is Student's.
    """

    def by_seed(weighting: Weighting) -> Floats:
        own, others = (
            np.array([each.slice(EVERYTHING).curves(weighting)[0].area() for each in some])
            for some in (tallies, baselines)
        )
        return own - others if baselines else own

    bootstrap, lowest = Bootstrap(tallies[0].groups), -1 if baselines else 0
    groups = tallies[0].slice(EVERYTHING).cracked_groups
    mean = bootstrap.estimates(lambda each: {"": by_seed(each).mean(axis=0)}, groups, lowest)[""]
    if mean.value is None or not mean.interval or len(tallies) == 1:
        return mean
    of_seeds = stats.t.ppf(1 - TAIL, len(tallies) - 1) * stats.sem(by_seed(bootstrap.exact)[:, 0])
    below, above = np.hypot(np.subtract(mean.interval, mean.value), of_seeds).tolist()
    return Estimate(mean.value, (max(lowest, mean.value - below), min(1, mean.value + above)))
