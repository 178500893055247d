"""The one interface of every tuner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from evaluator.mining.scores import Evaluation
from loop.config import SearchConfig
from loop.records import Mix, Trial

# Measures mixes as the trials with these numbers; if the flag is set, with other random draws than before.
Probe = Callable[[dict[int, Mix], bool], list[Trial]]


@dataclass(frozen=True)
class Round:
    """All that a tuner may know. Nothing here comes from sealed photos, or from those that judge it."""

    index: int
    failures: Evaluation
    failure_pictures: Callable[[], Path]
    mix: Mix
    first: Mix
    earlier: Sequence[Sequence[Trial]]  # in sets that were measured alike
    share_gains: Callable[[], Sequence[tuple[float, float]]]  # real shares, and the AP50 that each gained
    probe: Probe
    search: SearchConfig
    seed: int
    caveat: str


Tuner = Callable[[Round], Mix]
