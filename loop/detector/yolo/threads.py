"""Keeps a training's threads off each other's cores.

oneDNN's threads spin while they wait for each other. Beside other work the kernel may leave two on
one core, where each wait then burns a whole time slice, and a step takes tens of times as long.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def kept_apart(count: int) -> Iterator[Callable[[], None]]:
    """Yields a function that parts the cores among this process's `count` busiest threads."""
    cores = sorted(os.sched_getaffinity(0))

    def part(among: int) -> None:
        threads = sorted(psutil.Process().threads(), key=lambda each: -each.user_time)
        # Sets rather than single cores, which leaves room for a second training beside this one.
        shares = {own: cores[at::among] for at, own in enumerate(sorted(each.id for each in threads[:among]))}
        for each in threads:
            with suppress(ProcessLookupError):
                os.sched_setaffinity(each.id, shares.get(each.id) or cores)

    try:
        yield lambda: part(count)
    finally:
        part(0)
