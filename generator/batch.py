"""Renders a batch in short-lived Blender processes, and goes on with one that was stopped."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from threading import Event

from generator.errors import RequestError
from generator.output import BatchFolder
from generator.process import in_blender
from generator.request import Request, assign

_FLIGHTS_PER_PROCESS = 250  # Blender's memory grows over time


def render_batch(
    request: Request, out: Path, workers: int, advance: Callable[[int], None] = lambda frames: None
) -> None:
    """The same request gives the same files for any number of workers."""
    flights = assign(request)
    folder = _claim(out, request)
    missing = [index for index in range(len(flights)) if not folder.flight(index).exists()]
    advance(request.count - sum(len(flights[index].frames) for index in missing))
    processes = min(len(missing), workers * math.ceil(len(missing) / workers / _FLIGHTS_PER_PROCESS))
    stop = Event()

    def run(chunk: list[int]) -> None:
        threads = max(1, workers // processes)
        with closing(in_blender("shoot.fly", root=out, threads=threads, flights=chunk)) as reports:
            for frames in reports:
                if stop.is_set():
                    return
                advance(frames)

    with ThreadPoolExecutor(workers) as pool:
        try:
            for job in as_completed(
                pool.submit(run, missing[first::processes]) for first in range(processes)
            ):
                job.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    folder.finish(len(flights))


def _claim(out: Path, request: Request) -> BatchFolder:
    folder, text = BatchFolder(out), request.model_dump_json()
    if not folder.request.exists() or folder.request.read_text(encoding="utf-8") != text:
        if not folder.is_free():
            raise RequestError(f"{out} already holds other files or another batch; choose an empty folder")
        folder.begin(text)
    folder.create()
    return folder
