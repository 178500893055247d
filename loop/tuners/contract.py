"""The one interface of every tuner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evaluator.mining.scores import Evaluation
from loop.config import SearchConfig
from loop.records import Answer, Decision, Mix, Trial

# Measures mixes as the trials with these numbers, with the random draws of a duel (0 while exploring).
Probe = Callable[[dict[int, Mix], int], list[Trial]]
# Puts a proposal, beside the present mix, to an engineer. None if nobody is to be asked this time.
Consult = Callable[[Mix, Mix], Answer | None]


@dataclass(frozen=True)
class Round:
    """All that a tuner may know. Nothing here comes from sealed photos, or from those that judge it."""

    index: int
    failures: Evaluation
    mix: Mix
    first: Mix
    earlier: Sequence[Sequence[Trial]]  # in sets that were measured alike
    share_gains: Callable[[], Sequence[tuple[float, float]]]  # real shares, and the AP50 that each gained
    probe: Probe
    side_by_side: int  # trials that can be measured at once
    consult: Consult
    search: SearchConfig
    seed: int


Tuner = Callable[[Round], Decision]
