"""What becomes of a challenger and its batch."""

from dataclasses import dataclass

from evaluator.mining.comparison import Gain

_COLLAPSE = 0.25  # the share of its AP50 that a model must lose, where too few groups give no interval


@dataclass(frozen=True)
class Judgement:
    accepted: bool  # it is the new champion
    kept: bool  # its batch stays, and the next challenger trains on from it
    vetoed_by: tuple[str, ...]  # the slices on which it is clearly worse


def judge(ap50: float, on_mined: Gain, on_judging: Gain, over_control: Gain | None) -> Judgement:
    """The first two gains are over the champion.

    Tuning can only flatter a challenger. So a gain must hold on the groups that did not tune it, while
    harm may be shown on all. Anything between is noise, and dropping it would lose small true gains.
    """
    vetoes = on_mined.worse_slices
    harmful = (bool(vetoes) and on_mined.ap50 <= 0) or any(
        gain.is_clearly_worse if gain.interval else gain.ap50 < -_COLLAPSE * (ap50 - gain.ap50)
        for gain in (on_mined, over_control)
        if gain
    )
    better = on_mined.ap50 > 0 and on_judging.ap50 > 0 and not vetoes
    return Judgement(accepted=better and not harmful, kept=not harmful, vetoed_by=vetoes)
