"""Runs a task of `generator.blender` in a process of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Generator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from generator.errors import RenderError, RequestError


def in_blender(task: str, **arguments: object) -> Generator[Any, None, None]:
    """Yields what `generator.blender.MODULE.FUNCTION` yields. Closing this ends the process."""
    command = [sys.executable, "-P", "-m", "generator.blender.worker"]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    with TemporaryFile("w+") as job, TemporaryFile("w+", errors="replace") as errors:
        json.dump([task, arguments], job, default=lambda path: str(Path(path).absolute()))
        job.seek(0)
        with subprocess.Popen(
            command, stdin=job, stdout=subprocess.PIPE, stderr=errors, env=environment
        ) as process:
            try:
                for line in process.stdout or ():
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
