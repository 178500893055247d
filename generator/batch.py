"""Renders a batch in short-lived Blender processes, and goes on with one that was stopped."""

import math
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event

from generator.errors import RenderError, RequestError
from generator.output import BatchFolder
from generator.request import Request, assign

_FLIGHTS_PER_PROCESS = 100  # Blender's memory grows over time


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
    with ThreadPoolExecutor(workers) as pool:
        chunks = [missing[first::processes] for first in range(processes)]
        threads = max(1, workers // max(1, processes))
        try:
            for job in as_completed(pool.submit(_run, folder, c, threads, advance, stop) for c in chunks):
                job.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    folder.finish(len(flights))


def _claim(out: Path, request: Request) -> BatchFolder:
    folder, text = BatchFolder(out), request.model_dump_json()
    if not folder.request.exists() or folder.request.read_text(encoding="utf-8") != text:
        if out.exists() and (out.is_file() or any(out.iterdir())):
            raise RequestError(f"{out} already holds other files or another batch; choose an empty folder")
        out.mkdir(parents=True, exist_ok=True)
        folder.request.write_text(text, encoding="utf-8")
    folder.create()
    return folder


def _run(
    folder: BatchFolder, flights: list[int], threads: int, advance: Callable[[int], None], stop: Event
) -> None:
    command = [
        sys.executable,
        "-P",
        "-m",
        "generator.blender.worker",
        str(folder.root.resolve()),
        str(threads),
    ]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    with (
        folder.log.open("a") as log,
        subprocess.Popen(
            [*command, *map(str, flights)], stdout=subprocess.PIPE, stderr=log, text=True, env=environment
        ) as process,
    ):
        for line in process.stdout or ():
            kind, _, detail = line.strip().partition(" ")
            if stop.is_set():
                process.kill()
                return
            if kind == "refused":
                raise RequestError(detail)
            if kind == "frames":
                advance(int(detail))
    # Blender can crash on exit after good work, so it is judged by what it wrote.
    if not all(folder.flight(index).exists() for index in flights):
        raise RenderError(f"Blender stopped early with status {process.returncode}; see {folder.log}")
