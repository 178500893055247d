"""Renders a batch in short-lived Blender processes, and goes on with one that was stopped."""

import math
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from generator.errors import RenderError, RequestError
from generator.output import BatchFolder
from generator.process import in_blender
from generator.request import Request, assign

_FLIGHTS_PER_PROCESS = 250  # Blender's memory grows over time
_TRIES = 3  # of one flight
_MOST_SKIPPED = 0.1  # of the flights
_MOST_IN_A_ROW = 3  # skipped by one worker: then the fault is not the flights'
_PATIENCE_S = 120
_SECONDS_PER_PIXEL = {"fast": 1e-4, "high": 3e-3}  # of a flight; about ten times what one core takes


Skipped = dict[int, RenderError | RequestError]  # by flight
# Does the work on another machine, and waits for it unless the event is set.
Elsewhere = Callable[[Callable[[], Skipped], Event], Skipped]


def _unwatched(frames: int) -> None:
    pass


def render_batch(
    request: Request,
    out: Path,
    workers: int,
    advance: Callable[[int], None] = _unwatched,
    stop: Event | None = None,
    elsewhere: Elsewhere | None = None,
) -> None:
    """The same request gives the same files for any number of workers. A failure sets `stop`."""
    flights, folder, stop = assign(request), _claim(out, request), stop or Event()
    if folder.metadata.exists():
        return advance(request.count)
    missing = [index for index in range(len(flights)) if not folder.flight(index).exists()]
    advance(request.count - sum(len(flights[index].frames) for index in missing))
    processes = min(len(missing), workers * math.ceil(len(missing) / workers / _FLIGHTS_PER_PROCESS))
    patience_s = _PATIENCE_S + _SECONDS_PER_PIXEL[request.settings.quality] * request.size_px**2
    threads = 1 if elsewhere else max(1, workers // max(1, processes))
    most_skipped = _MOST_SKIPPED * len(flights)

    def fly(first: int) -> Skipped:
        frames = {index: len(flights[index].frames) for index in missing[first::processes]}
        chunk = _Chunk(folder, frames, threads, patience_s, most_skipped)
        if not elsewhere:
            return chunk.fly(advance, stop)
        failed = elsewhere(chunk.fly, stop)
        advance(sum(frames.values()))
        return failed

    skipped: Skipped = {}  # not stored before the end, so a resume tries again
    with ThreadPoolExecutor(workers) as pool:
        try:
            for job in as_completed([pool.submit(fly, first) for first in range(processes)]):
                skipped |= job.result()
                if len(skipped) > most_skipped:
                    raise skipped[min(skipped)]
        except BaseException:
            stop.set()
            pool.shutdown(cancel_futures=True)
            raise
    causes = {index: str(error).strip().splitlines()[-1] for index, error in skipped.items()}
    folder.finish(len(flights), {frame: causes[index] for index in causes for frame in flights[index].frames})


@dataclass(frozen=True)
class _Chunk:
    """The flights of one Blender process. Flown again, it skips those that are done."""

    folder: BatchFolder
    frames: dict[int, int]  # by flight
    threads: int
    patience_s: float
    most_skipped: float

    def fly(self, advance: Callable[[int], None] = _unwatched, stop: Event | None = None) -> Skipped:
        """Replaces a process that crashes, hangs or retires, and skips a flight that always fails."""
        due = [index for index in self.frames if not self.folder.flight(index).exists()]
        failures, in_a_row, skipped = Counter[int](), 0, Skipped()
        while due:
            patience_s = self.patience_s * 2 ** failures[due[0]]  # the machine may only be slow
            task = {"root": self.folder.root, "threads": self.threads, "flights": list(due)}
            try:
                with closing(in_blender("shoot.fly", patience_s, stop, **task)) as reports:
                    for frames in reports:
                        due, in_a_row = due[1:], 0
                        advance(frames)
            except (RenderError, RequestError) as error:
                if not due:
                    break
                failures[due[0]] += _TRIES if isinstance(error, RequestError) else 1
                if failures[due[0]] >= _TRIES:
                    skipped[due[0]], in_a_row = error, in_a_row + 1
                    if len(skipped) > self.most_skipped or in_a_row >= _MOST_IN_A_ROW:
                        raise
                    advance(self.frames[due.pop(0)])
        return skipped


def _claim(out: Path, request: Request) -> BatchFolder:
    folder, text = BatchFolder(out), request.model_dump_json()
    if not folder.request.exists() or folder.request.read_text(encoding="utf-8") != text:
        if not folder.is_free():
            raise RequestError(f"{out} already holds other files or another batch; choose an empty folder")
        folder.begin(text)
    folder.create()
    return folder
