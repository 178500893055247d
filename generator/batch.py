"""Renders a batch in short-lived Blender processes, and goes on with one that was stopped."""

import math
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from generator.errors import RenderError, RequestError
from generator.output import BatchFolder
from generator.process import in_blender
from generator.request import Assignment, Request, assign

_FLIGHTS_PER_PROCESS = 250  # Blender's memory grows over time
_TRIES = 3  # of one flight
_MOST_SKIPPED = 0.1  # of the flights
_MOST_IN_A_ROW = 3  # skipped by one worker: then the fault is not the flights'
_PATIENCE_S = 120
_SECONDS_PER_PIXEL = {"fast": 1e-4, "high": 3e-3}  # of a flight; about ten times what one core takes


def render_batch(
    request: Request,
    out: Path,
    workers: int,
    advance: Callable[[int], None] = lambda frames: None,
    stop: Event | None = None,
) -> None:
    """The same request gives the same files for any number of workers. A failure sets `stop`."""
    flights, folder = assign(request), _claim(out, request)
    if folder.metadata.exists():
        return advance(request.count)
    missing = [index for index in range(len(flights)) if not folder.flight(index).exists()]
    advance(request.count - sum(len(flights[index].frames) for index in missing))
    processes = min(len(missing), workers * math.ceil(len(missing) / workers / _FLIGHTS_PER_PROCESS))
    patience_s = _PATIENCE_S + _SECONDS_PER_PIXEL[request.settings.quality] * request.size_px**2
    crew = _Crew(folder, flights, max(1, workers // max(1, processes)), patience_s, advance, stop or Event())
    with ThreadPoolExecutor(workers) as pool:
        jobs = [pool.submit(crew.fly, missing[first::processes]) for first in range(processes)]
        try:
            for job in as_completed(jobs):
                job.result()
        except BaseException:
            crew.stop.set()
            pool.shutdown(cancel_futures=True)
            raise
    folder.finish(
        len(flights),
        {frame: cause for index, cause in crew.skipped.items() for frame in flights[index].frames},
    )


@dataclass(frozen=True)
class _Crew:
    folder: BatchFolder
    flights: list[Assignment]
    threads: int
    patience_s: float
    advance: Callable[[int], None]
    stop: Event
    skipped: dict[int, str] = field(
        default_factory=dict
    )  # not stored before the end, so a resume tries again

    def fly(self, due: list[int]) -> None:
        """Replaces a process that crashes, hangs or retires, and skips a flight that always fails."""
        failures, in_a_row = Counter[int](), 0
        while due:
            patience_s = self.patience_s * 2 ** failures[due[0]]  # the machine may only be slow
            task = {"root": self.folder.root, "threads": self.threads, "flights": list(due)}
            try:
                with closing(in_blender("shoot.fly", patience_s, self.stop, **task)) as reports:
                    for frames in reports:
                        due, in_a_row = due[1:], 0
                        self.advance(frames)
            except (RenderError, RequestError) as error:
                if not due:
                    return
                failures[due[0]] += _TRIES if isinstance(error, RequestError) else 1
                if failures[due[0]] >= _TRIES:
                    self.skipped[due[0]], in_a_row = str(error).strip().splitlines()[-1], in_a_row + 1
                    if len(self.skipped) > _MOST_SKIPPED * len(self.flights) or in_a_row >= _MOST_IN_A_ROW:
                        raise
                    self.advance(len(self.flights[due.pop(0)].frames))


def _claim(out: Path, request: Request) -> BatchFolder:
    folder, text = BatchFolder(out), request.model_dump_json()
    if not folder.request.exists() or folder.request.read_text(encoding="utf-8") != text:
        if not folder.is_free():
            raise RequestError(f"{out} already holds other files or another batch; choose an empty folder")
        folder.begin(text)
    folder.create()
    return folder
