"""Work on the nodes of a Ray cluster. They share the run folder, so a task carries no files."""

import logging
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from threading import Event, Semaphore
from typing import Any

from generator.errors import RenderError
from loop.errors import UsageError

_MOST_RETRIES = 5  # of a task whose node or worker died


class Cluster:
    def __init__(self, ray: Any, shared: Path, own_cores: int) -> None:
        self._ray, self._shared, self._here = ray, shared, Semaphore(own_cores)
        self._task = ray.remote(num_cpus=1, max_retries=_MOST_RETRIES)(_on_node)
        self._version = version("crackloop")

    @property
    def cores(self) -> int:
        """Of the nodes that are alive now."""
        return int(self._ray.cluster_resources().get("CPU", 0))

    def call[T](self, work: Callable[[], T], stop: Event) -> T:
        """Ray starts it again if its node is lost. With no node left, it is done on this machine."""
        ray = self._ray
        task = self._task.remote(work, self._shared, self._version)
        while not ray.wait([task], timeout=0.5)[0]:
            if stop.is_set() or not self.cores:
                ray.cancel(task, force=True)
                with self._here:
                    if stop.is_set():
                        raise InterruptedError
                    return work()
        try:
            result: T = ray.get(task)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise RenderError(f"the cluster lost a task {_MOST_RETRIES + 1} times: {error}") from error
        return result


def _on_node[T](work: Callable[[], T], shared: Path, wanted: str) -> T:
    if not shared.exists():
        raise UsageError(f"{shared.parent}: {socket.gethostname()} does not see it; share it at this path")
    if (found := version("crackloop")) != wanted:
        raise UsageError(f"{socket.gethostname()} has crackloop {found}, not {wanted}")
    return work()


@contextmanager
def joined(address: str | None, shared: Path, own_cores: int) -> Iterator[Cluster | None]:
    """`shared` is a file of the run, which every node must see."""
    if not address:
        yield None
        return
    if not find_spec("ray"):
        raise UsageError("a cluster needs the `ray` extra; see docs/cluster.md")
    import ray

    host, _, port = address.rpartition(":")
    try:  # Ray itself would keep trying for minutes
        socket.create_connection((host, int(port)), timeout=10).close()
    except (OSError, OverflowError) as error:
        raise UsageError(f"{address}: no Ray cluster answers there: {error}") from error
    on_stop = signal.getsignal(signal.SIGTERM)
    with chdir(sys.prefix):  # workers import from this directory, where a user's `loop/` would shadow ours
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, RuntimeError) as error:  # such as a wrong token, or another version of Ray
            raise UsageError(f"{address}: {error}") from error
    signal.signal(signal.SIGTERM, on_stop)
    try:
        yield Cluster(ray, shared, own_cores)
    finally:
        ray.shutdown()
