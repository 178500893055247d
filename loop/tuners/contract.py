"""The one interface of every tuner."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from evaluator.mining.scores import Evaluation
from generator.parameters import Distributions, Surface

# Measures distributions as the trial with this number: the mined AP50 that they bring each surface.
Probe = Callable[[int, Distributions], dict[Surface, float]]


@dataclass(frozen=True)
class Round:
    """All that a tuner may know. Nothing here comes from sealed photos."""

    index: int
    failures: Evaluation  # the champion's, on the mined photos
    failure_pictures: Path
    distributions: Distributions
    probe: Probe
    trials: int
    seed: int
    caveat: str


Tuner = Callable[[Round], Distributions]
