"""Moves the batch towards the surfaces that the model fails on, and its undamaged share by false alarms."""

from evaluator.mining.scores import Evaluation
from generator.parameters import PARAMETERS, Distributions, shares
from loop.records import Mix
from loop.translation import false_alarm_share, surface_scores

_FLOOR = 0.05  # no share is pushed below this, so that a long run keeps some variety
_MOST_UNDAMAGED = 0.35


def aimed(mix: Mix, failures: Evaluation) -> Mix:
    """The undamaged share goes half way to the false alarms' share of the errors. One of 0 stays."""
    undamaged, alarms = mix.undamaged_share, false_alarm_share(failures)
    if undamaged and alarms is not None:
        undamaged = round((undamaged + min(max(alarms, _FLOOR), _MOST_UNDAMAGED)) / 2, 3)
    distributions = reweighted(mix.distributions, failures)
    return mix.model_copy(update={"distributions": distributions, "undamaged_share": undamaged}).held()


def reweighted(distributions: Distributions, failures: Evaluation) -> Distributions:
    """Scales each share by the square of the surface's missing AP50, so that the worst surface gains.

    A surface that the mined photos do not show counts as half as needy as the best that they do.
    """
    before = shares(distributions)
    needs = {
        surface: (1 - score.shrunk_ap50) ** 2
        for surface, score in surface_scores(failures).items()
        if before.get(surface)
    }
    if not any(needs.values()):
        return distributions
    pulls = {
        surface: share * needs.get(surface, min(needs.values()) / 2) for surface, share in before.items()
    }
    floors = {surface: min(share, _FLOOR) for surface, share in before.items()}
    above = {surface: max(pull / sum(pulls.values()) - floors[surface], 0) for surface, pull in pulls.items()}
    room = (1 - sum(floors.values())) / sum(above.values())
    # Weights keep their sum, so that one typed at the prompts means the same in every iteration.
    total = min(PARAMETERS["weight"].high, sum(each.weight for each in distributions.values()))
    return {
        surface: each.changed({"weight": float(f"{total * (floors[surface] + room * above[surface]):.4g}")})
        for surface, each in distributions.items()
    }
