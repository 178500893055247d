"""The time that a run has worked, over all the processes that worked on it."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from loop.records import Record
from loop.stages import load, save

_TICK_S = 10


class OutOfTime(BaseException):
    """Like an interrupt, it must pass every handler of failures."""


class Worked(Record):
    seconds: float


class Clock:
    def __init__(self, path: Path, since: float) -> None:
        self._path = path
        self._zero = since - (load(path, Worked).seconds if path.exists() else 0)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._zero

    @contextmanager
    def ticking(self) -> Iterator[None]:
        """Stores it now and then, so that it outlasts kill -9."""
        stop = Event()

        def tick() -> None:
            while True:
                stopped = stop.wait(_TICK_S)
                with suppress(OSError):  # a full disk is for the stages to report
                    save(self._path, Worked(seconds=self.seconds))
                if stopped:
                    return

        (thread := Thread(target=tick, daemon=True)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


@contextmanager
def at_most(seconds: float | None) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise OutOfTime

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, 0 if seconds is None else max(seconds, 0.001))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
