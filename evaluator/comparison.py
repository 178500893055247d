"""The difference in AP50 between two detectors on the same photos, and how far it can be trusted."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from evaluator.curves import curve
from evaluator.matching import Match
from evaluator.roles import groups

_DRAWS = 1000
_FEWEST_GROUPS = 5


class Gain(BaseModel):
    ap50: float
    interval: tuple[float, float] | None  # 95%; it covers the choice of photos, not the training seed


def compare(better: Sequence[Match], baseline: Sequence[Match]) -> Gain | None:
    """A paired bootstrap over groups, since photos of one group fail together. None without a true box."""
    photos = [each.photo for each in better]
    boxes = np.array([len(photo.boxes) for photo in photos])
    if not boxes.any():
        return None
    first, second, sets = _weighted_ap50(better), _weighted_ap50(baseline), groups(photos)
    once = np.ones(len(photos), int)
    gain = first(once) - second(once)
    if sum(any(len(photo.boxes) for photo in group) for group in sets) < _FEWEST_GROUPS:
        return Gain(ap50=gain, interval=None)
    group_of = {photo.id: index for index, group in enumerate(sets) for photo in group}
    membership, rng = np.array([group_of[photo.id] for photo in photos]), np.random.default_rng(0)
    draws = (rng.multinomial(len(sets), np.full(len(sets), 1 / len(sets)))[membership] for _ in range(_DRAWS))
    gains = [first(copies) - second(copies) for copies in draws if copies @ boxes]
    low, high = np.percentile(gains, [2.5, 97.5]).tolist()
    return Gain(ap50=gain, interval=(low, high))


def _weighted_ap50(matches: Sequence[Match]) -> Callable[[NDArray[np.int_]], float]:
    """AP50 as a function of how many copies of each photo there are."""
    order = np.argsort(-np.concatenate([each.detections.scores for each in matches]), kind="stable")
    hits = np.concatenate([each.hits[0] for each in matches])[order]
    owner = np.repeat(np.arange(len(matches)), [len(each.detections.scores) for each in matches])[order]
    boxes = np.array([len(each.photo.boxes) for each in matches])
    return lambda copies: float(curve(np.repeat(hits, copies[owner]), int(copies @ boxes)).mean())
