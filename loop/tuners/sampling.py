"""optuna's TPE as a function of the trials so far. The run folder keeps those, so no study is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution

Point = Mapping[str, float]


@dataclass(frozen=True)
class Span:
    low: float
    high: float
    log: bool = False


def suggest(
    space: Mapping[str, Span], tried: Sequence[tuple[Point, float]], count: int, seed: int, random_until: int
) -> list[dict[str, float]]:
    """`tried` pairs points with their values; higher is better. One outside the space counts at its edge."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    spans: dict[str, BaseDistribution] = {
        name: FloatDistribution(each.low, each.high, log=each.log) for name, each in space.items()
    }
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=random_until)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for point, value in tried:
        inside = {name: min(max(point[name], each.low), each.high) for name, each in space.items()}
        study.add_trial(optuna.trial.create_trial(params=inside, distributions=spans, value=value))
    return [study.ask(spans).params for _ in range(count)]
