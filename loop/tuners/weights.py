"""Moves the batch towards the surfaces on which the champion fails."""

from evaluator.evaluation import Evaluation
from generator.parameters import Distributions, shares
from loop.translation import surface_scores

_PRIOR_BOXES = 20  # a surface with few cracks is pulled towards the overall score
_STEP = 0.5


def reweighted(distributions: Distributions, failures: Evaluation) -> Distributions:
    """Each share goes halfway to the surface's part of the missing AP50. A weight of 0 stays 0.

    A surface that the mined photos do not show has no known need, so it fades.
    """
    overall = failures.ap50 or 0
    needs = {
        surface: 1 - (score.ap50 * score.boxes + overall * _PRIOR_BOXES) / (score.boxes + _PRIOR_BOXES)
        for surface, score in surface_scores(failures).items()
        if surface in distributions and distributions[surface].weight
    }
    if (total := sum(needs.values())) <= 0:
        return distributions
    # Weights keep their sum, so that one typed at the prompts means the same in every iteration.
    scale = min(100, sum(each.weight for each in distributions.values()))
    return {
        surface: distributions[surface].changed(
            {"weight": float(f"{scale * (share + _STEP * (needs.get(surface, 0) / total - share)):.4g}")}
        )
        for surface, share in shares(distributions).items()
    }
