"""Which picture each place of each optimiser step gets."""

import numpy as np
from numpy.typing import NDArray

from loop.detector.jobs import Train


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
