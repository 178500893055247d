"""Which picture each place of each optimiser step gets, and at what size."""

import math

import numpy as np
from numpy.typing import NDArray

from loop.detector.jobs import Train

_GROWTH = 0.55, 0.75, 1  # of the size, in each third of a training
_COARSEST_STRIDE_PX = 64  # a P6 model's; others have 32
_LEAST_PX = 128  # below it, a step is hardly any faster


def schedule(job: Train) -> NDArray[np.int_]:
    """`steps * batch` indices into the real pictures followed by the rendered ones.

    Real photos fill their share of every step however few they are, and all of the last steps.
    """
    places = job.steps * job.batch
    is_real = np.diff(np.floor(np.arange(places + 1) * job.real_share)) > 0
    is_real[(job.steps - round(job.real_finish * job.steps)) * job.batch :] = True
    if not job.real or not job.rendered:
        is_real[:] = bool(job.real)
    order, rng = np.empty(places, int), np.random.default_rng(job.seed)
    for chosen, first, size in ((is_real, 0, len(job.real)), (~is_real, len(job.real), len(job.rendered))):
        if count := int(chosen.sum()):
            passes = [rng.permutation(size) for _ in range(-(-count // size))]
            order[chosen] = first + np.concatenate(passes)[:count]
    return order


def growing_sizes_px(size_px: int) -> list[int]:
    """For equal parts of a training. A step's time follows its pixels."""
    least, stride = min(size_px, _LEAST_PX), math.gcd(size_px, _COARSEST_STRIDE_PX)
    return [max(least, round(share * size_px / stride) * stride) for share in _GROWTH]


def step_size_px(job: Train, step: int) -> int:
    """The very first step is at full size, so that a lack of memory shows at once.

    So is every step of a new head, since frozen features cannot adapt to another size.
    """
    if not job.growing or job.new_head or not step:
        return job.size_px
    sizes = growing_sizes_px(job.size_px)
    return sizes[(len(sizes) * (step + 1) - 1) // job.steps]
