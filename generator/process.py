"""Runs a task of `generator.blender` in a process of its own."""

import json
import os
import select
import subprocess
import sys
import time
from collections.abc import Generator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Event
from typing import Any

from generator.errors import RenderError, RequestError


def in_blender(
    task: str, patience_s: float = float("inf"), stop: Event | None = None, **arguments: object
) -> Generator[Any]:
    """Yields what `generator.blender.MODULE.FUNCTION` yields. Closing this, or `stop`, ends the process."""
    command = [sys.executable, "-P", "-m", "generator.blender.worker"]
    with (
        TemporaryDirectory(prefix="crackloop-") as scratch,  # a killed Blender cannot tidy up
        TemporaryFile("w+") as job,
        TemporaryFile("w+", errors="replace") as errors,
    ):
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "TMPDIR": scratch}
        json.dump([task, arguments], job, default=lambda path: str(Path(path).absolute()))
        job.seek(0)
        # Unbuffered, so that no line waits where `select` cannot see it.
        with subprocess.Popen(
            command, 0, stdin=job, stdout=subprocess.PIPE, stderr=errors, env=environment
        ) as process:
            try:
                while line := _next_line(process, patience_s, stop or Event()):
                    kind, detail = json.loads(line) if line.startswith(b'["') else ("noise", None)
                    if kind == "done":  # Blender can crash on exit after good work, so its status is no guide
                        return
                    if kind == "refused":
                        raise RequestError(detail)
                    if kind == "result":
                        yield detail
            finally:
                process.kill()
        errors.seek(0)
        raise RenderError(f"Blender stopped early with status {process.returncode}:\n{errors.read()[-3000:]}")


def _next_line(process: "subprocess.Popen[bytes]", patience_s: float, stop: Event) -> bytes:
    assert process.stdout
    deadline = time.monotonic() + patience_s
    while not stop.is_set():
        if select.select([process.stdout], [], [], 0.2)[0]:
            return process.stdout.readline()
        if time.monotonic() > deadline:
            raise RenderError(f"Blender gave no sign of life for {patience_s:.0f} s")
    raise InterruptedError
