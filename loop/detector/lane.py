"""One detector process. It serves many jobs, since loading torch takes seconds."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from loop.detector.jobs import Job, Order, Prepare, Reply
from loop.errors import DetectorError, TrainingLost, UnreachableModel, UsageError

_PATIENCE_S = 600  # for one step or picture
_ERRORS = {
    "failed": DetectorError,
    "lost": TrainingLost,
    "refused": UsageError,
    "unreachable": UnreachableModel,
}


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
            "ORT_DISABLE_TELEMETRY": "1",
            "OMP_NUM_THREADS": str(cores),
            "GOMP_SPINCOUNT": "20000",  # longer waits make training crawl beside any other work
            "OPENBLAS_NUM_THREADS": "1",
            # Or glibc hands each step's activations back to the kernel, and faults them in again.
            "MALLOC_TRIM_THRESHOLD_": str(2**31),
            "MALLOC_MMAP_THRESHOLD_": str(2**30),
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "loop.detector.yolo.worker", device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stack.enter_context(log.open("a")),
            cwd=scratch,
            env=environment,
            encoding="utf-8",
        )
        stack.enter_context(suppress(BrokenPipeError))  # from flushing a job that it never took
        stack.enter_context(self._process)
        stack.callback(self._process.kill)
        self._awaited: object = None  # anew for each reply
        self._hung, closed = False, Event()
        stack.callback(closed.set)
        Thread(target=self._watch, args=[closed], daemon=True).start()

    def ask(self, job: Job, threads: int) -> Iterator[Reply]:
        """The job starts at once. Its replies must all be taken before the next."""
        with suppress(BrokenPipeError):  # the replies will tell that it has died
            print(Order(job=job, threads=threads).model_dump_json(), file=self._process.stdin, flush=True)
        return self._replies(watched=not isinstance(job, Prepare))  # a download may take any time

    def _watch(self, closed: Event) -> None:
        """Counts its own beats, so that time in which the whole run was suspended does not count."""
        silent_s, before = 0, None
        while not closed.wait(1):
            awaited = self._awaited
            silent_s, before = silent_s + 1 if awaited and awaited is before else 0, awaited
            if silent_s >= _PATIENCE_S:
                self._hung = True
                self._process.kill()

    def _line(self, watched: bool) -> str:
        assert self._process.stdout
        self._awaited = object() if watched else None
        line, self._awaited = self._process.stdout.readline(), None
        return str(line)

    def _replies(self, watched: bool) -> Iterator[Reply]:
        while line := self._line(watched):
            reply = Reply.model_validate_json(line)
            if error := _ERRORS.get(reply.state):
                raise error(reply.message)
            yield reply
            if reply.state == "done":
                return
        if self._hung:
            raise TrainingLost(f"the detector gave no sign of life for {_PATIENCE_S} s")
        # The kernel kills a process that outgrows the memory.
        raise TrainingLost(f"the detector died with status {self._process.wait()}; see detector.log")
