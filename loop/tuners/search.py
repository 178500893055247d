"""The optuna tuner. Each surface has its own study, and one measured trial serves them all."""

from collections.abc import Mapping

import optuna

from generator.parameters import PARAMETERS, Distributions
from loop.translation import leads
from loop.tuners.contract import Round
from loop.tuners.weights import reweighted

# A trial scales each range by at most 2, so that few trials stay near what is known to work.
# The sensor and the label style are left out: few trials could not search them too.
_FACTOR = optuna.distributions.FloatDistribution(0.5, 2, log=True)
_SEARCHED = [name for name, each in PARAMETERS.items() if each.of in ("crack", "flight") or name == "blur_px"]


def search(current: Round) -> Distributions:
    """The studies are seeded and the run folder keeps each measurement, so a resumed round replays them."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    start = reweighted(current.distributions, current.failures)
    led = {surface: leads(current.failures, surface) for surface in start}
    spaces = {surface: dict.fromkeys([*_SEARCHED, *led[surface]], _FACTOR) for surface in start}
    studies = {
        surface: _study(current.seed + offset, current.trials, led[surface])
        for offset, (surface, each) in enumerate(start.items())
        if each.weight
    }
    for number in range(current.trials):
        trials = {surface: study.ask(dict(spaces[surface])) for surface, study in studies.items()}
        proposal = {surface: start[surface].scaled(trial.params) for surface, trial in trials.items()}
        measured = current.probe(number, proposal)
        for surface, trial in trials.items():
            studies[surface].tell(trial, measured[surface])
    # The first of equal trials wins, so without evidence the ranges stay.
    best = {
        surface: max(study.trials, key=lambda each: each.value or 0) for surface, study in studies.items()
    }
    return start | {surface: start[surface].scaled(trial.params) for surface, trial in best.items()}


def _study(seed: int, trials: int, led: Mapping[str, float]) -> optuna.Study:
    """The first trial changes nothing, and the second follows the missed cracks."""
    # By default TPE is random for 10 trials, which is more than a small budget has.
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=min(10, trials // 2))
    study = optuna.create_study(direction="maximize", sampler=sampler)
    unchanged = dict.fromkeys([*_SEARCHED, *led], 1.0)
    study.enqueue_trial(unchanged)
    if led:
        study.enqueue_trial(unchanged | dict(led))
    return study
