"""One detector process. It serves many jobs, since loading torch takes seconds."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from loop.detector.jobs import Job, Order, Reply
from loop.errors import DetectorError, TrainingLost, UnreachableModel, UsageError


class Lane:
    """The process ends with the stack."""

    def __init__(self, stack: ExitStack, log: Path, device: str, cores: int) -> None:
        scratch = stack.enter_context(TemporaryDirectory(prefix="crackloop-"))
        environment = {
            key: value for key, value in os.environ.items() if not key.startswith("ULTRALYTICS_")
        } | {
            "YOLO_CONFIG_DIR": scratch,  # the user's own settings stay unread and unwritten
            "YOLO_OFFLINE": "1",  # no telemetry and no update check
            "YOLO_AUTOINSTALL": "0",
            "YOLO_VERBOSE": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "OMP_NUM_THREADS": str(cores),
            "GOMP_SPINCOUNT": "20000",  # longer waits make training crawl beside any other work
            "OPENBLAS_NUM_THREADS": "1",
            # Or glibc hands each step's activations back to the kernel, and faults them in again.
            "MALLOC_TRIM_THRESHOLD_": str(2**31),
            "MALLOC_MMAP_THRESHOLD_": str(2**30),
        }
        self._log, self._process = (
            log,
            subprocess.Popen(
                [sys.executable, "-P", "-m", "loop.detector.yolo.worker", device],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(log.open("a")),
                cwd=scratch,
                env=environment,
                encoding="utf-8",
            ),
        )
        stack.enter_context(suppress(BrokenPipeError))  # from flushing a job that it never took
        stack.enter_context(self._process)
        stack.callback(self._process.kill)

    def ask(self, job: Job, threads: int) -> Iterator[Reply]:
        """The job starts at once. Its replies must all be taken before the next."""
        with suppress(BrokenPipeError):  # the replies will tell that it has died
            print(Order(job=job, threads=threads).model_dump_json(), file=self._process.stdin, flush=True)
        return self._replies()

    def _replies(self) -> Iterator[Reply]:
        for line in self._process.stdout or ():
            reply = Reply.model_validate_json(line)
            if reply.state == "failed":
                raise DetectorError(f"the detector failed: {reply.message}; see {self._log}")
            if reply.state == "lost":
                raise TrainingLost(reply.message)
            if reply.state in ("refused", "unreachable"):
                raise (UsageError if reply.state == "refused" else UnreachableModel)(reply.message)
            yield reply
            if reply.state == "done":
                return
        # The kernel kills a process that outgrows the memory.
        raise TrainingLost(f"the detector died with status {self._process.wait()}; see detector.log")
