"""The smallest gain that a set of photos can show."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from evaluator.mining.bootstrap import FEWEST_GROUPS
from evaluator.photo import Photo

# Rules of thumb. docs/results.md compares the outcome with the intervals of trained detectors.
_SPREAD = 0.3  # of the difference in AP50, for one crack
_ALIKE = 0.1  # how far the cracks of one group change together
_DEVIATIONS = 2.8  # for a 95% interval that excludes zero four times in five


def smallest_gain(photos: Sequence[Photo]) -> float | None:
    """In AP50. It takes the number of cracks in each group, and nothing else of the labels."""
    cracks = np.array(
        list(Counter(photo.group or photo.id for photo in photos for _ in photo.boxes).values())
    )
    if len(cracks) < FEWEST_GROUPS:
        return None
    independent = cracks.sum() / (1 + _ALIKE * (np.average(cracks, weights=cracks) - 1))
    return float(_DEVIATIONS * _SPREAD / np.sqrt(independent))
