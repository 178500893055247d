"""The optuna tuner. Each surface has its own study, and one measured trial serves them all."""

from collections.abc import Mapping

import numpy as np
import optuna

from generator.parameters import PARAMETERS, Distribution, Distributions, Value
from loop.tuners.contract import Round
from loop.tuners.weights import reweighted

# A trial scales each range by at most 2, so that few trials stay near what is known to work.
# The sensor and the label style are left out: few trials could not search them too.
_SPACE = {
    name: optuna.distributions.FloatDistribution(0.5, 2, log=True)
    for name, each in PARAMETERS.items()
    if each.of in ("crack", "flight") or name == "blur_px"
}


def search(current: Round) -> Distributions:
    """The studies are seeded and the run folder keeps each measurement, so a resumed round replays them."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    start = reweighted(current.distributions, current.failures)
    studies = {
        surface: _study(current.seed + offset, current.trials)
        for offset, (surface, each) in enumerate(start.items())
        if each.weight
    }
    for number in range(current.trials):
        trials = {surface: study.ask(dict(_SPACE)) for surface, study in studies.items()}
        proposal = {surface: _scaled(start[surface], trial.params) for surface, trial in trials.items()}
        measured = current.probe(number, proposal)
        for surface, trial in trials.items():
            studies[surface].tell(trial, measured[surface])
    # The first of equal trials wins, so without evidence the ranges stay.
    best = {
        surface: max(study.trials, key=lambda each: each.value or 0) for surface, study in studies.items()
    }
    return start | {surface: _scaled(start[surface], trial.params) for surface, trial in best.items()}


def _study(seed: int, trials: int) -> optuna.Study:
    # By default TPE is random for 10 trials, which is more than a small budget has.
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=min(10, trials // 2))
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.enqueue_trial(dict.fromkeys(_SPACE, 1.0))
    return study


def _scaled(distribution: Distribution, factors: Mapping[str, float]) -> Distribution:
    values: dict[str, Value] = {}
    for name, factor in factors.items():
        bounds = PARAMETERS[name]
        values[name] = (
            np.multiply(getattr(distribution, name), factor).round(3).clip(bounds.low, bounds.high).tolist()
        )
    return distribution.changed(values)
