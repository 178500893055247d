"""The time that a run has worked, over all the processes that worked on it."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Literal

from pydantic import Field

from loop.records import Record
from loop.stages import load, save

_TICK_S = 10


class OutOfTime(BaseException):
    """Like an interrupt, it must pass every handler of failures."""


Stage = Literal["starting", "fitting", "training", "trials", "review", "rendering", "scoring", "other"]


class Worked(Record):
    seconds: float = 0
    by_stage: dict[Stage, float] = Field(default_factory=dict)


class Clock:
    def __init__(self, path: Path, since: float) -> None:
        """`since` is when this process's work began, by the monotonic clock."""
        self._path, stored = path, load(path, Worked) if path.exists() else Worked()
        self._zero, self._storing = since - stored.seconds, Lock()
        # One value, since another thread reads it: the stage, its start, and the seconds before that.
        self._now: tuple[Stage, float, dict[Stage, float]] = "starting", since, stored.by_stage

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._zero

    @property
    def busy_seconds(self) -> float:
        return self.seconds - self._by_stage().get("review", 0)

    @contextmanager
    def doing(self, stage: Stage) -> Iterator[None]:
        """Time counts for the innermost stage."""
        outer, self._now = self._now[0], (stage, time.monotonic(), self._by_stage())
        try:
            yield
        finally:
            self._now = outer, time.monotonic(), self._by_stage()

    def store(self) -> None:
        with self._storing, suppress(OSError):  # a full disk is for the stages to report
            save(self._path, Worked(seconds=self.seconds, by_stage=self._by_stage()))

    def _by_stage(self) -> dict[Stage, float]:
        stage, since, before = self._now
        return before | {stage: before.get(stage, 0) + time.monotonic() - since}

    @contextmanager
    def ticking(self) -> Iterator[None]:
        """Stores it now and then, so that it outlasts kill -9."""
        stop = Event()

        def tick() -> None:
            while not stop.wait(_TICK_S):
                self.store()

        (thread := Thread(target=tick, daemon=True)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            self.store()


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
