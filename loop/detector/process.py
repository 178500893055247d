"""The loop's end of the detector process."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evaluator.boxes import Floats, Window
from evaluator.photo import Photo
from evaluator.predictions import Detections, Predictions
from evaluator.stitching import stitched
from loop import terminal
from loop.detector.jobs import Job, Predict, Prepare, Prepared, Reply, Train
from loop.errors import DetectorError, UsageError


class UnreachableModel(UsageError):
    """Pretrained weights could not be downloaded."""


class Detector:
    """One process serves every job, since loading torch takes seconds. It starts with the first."""

    def __init__(self, stack: ExitStack, log: Path, device: str, threads: int) -> None:
        self._stack, self._log, self._arguments = stack, log, [device, str(threads)]
        self._process: subprocess.Popen[str] | None = None

    def prepare(self, model: str, seed: int, out: Path) -> Prepared:
        (prepared,) = (
            each.prepared for each in self._ask(Prepare(model=model, seed=seed, out=out)) if each.prepared
        )
        return prepared

    def train(self, job: Train, title: str) -> None:
        with terminal.progress(title, job.steps) as advance:
            for _ in self.steps(job):
                advance(1)

    def steps(self, job: Train) -> Iterator[Reply]:
        return (reply for reply in self._ask(job) if reply.state == "advanced")

    def predict(self, weights: Path, photos: Sequence[Photo], size_px: int) -> Predictions:
        """For staged photos, in their original pixels."""
        predictions = {}
        rows = self.rows(weights, [piece.path for photo in photos for piece in photo.tiles], size_px)
        with terminal.progress("Predicting", len(photos)) as advance:
            for photo in photos:
                windows = [piece.window for piece in photo.tiles]
                tiles = [_placed(next(rows), window) for window in windows]
                predictions[photo.id] = stitched(windows, tiles) if len(tiles) > 1 else tiles[0]
                advance(1)
        next(rows, None)  # takes the end of the job
        return predictions

    def rows(self, weights: Path, pictures: list[Path], size_px: int) -> Iterator[Floats]:
        for reply in self._ask(Predict(weights=weights, pictures=pictures, size_px=size_px)):
            if reply.state == "advanced":
                yield np.array(reply.rows).reshape(-1, 5)

    def _ask(self, job: Job) -> Iterator[Reply]:
        process = self._process = self._process or self._start()
        print(job.model_dump_json(), file=process.stdin, flush=True)
        for line in process.stdout or ():
            reply = Reply.model_validate_json(line)
            if reply.state == "failed":
                raise DetectorError(f"the detector failed: {reply.message}; see {self._log}")
            if reply.state in ("refused", "unreachable"):
                raise (UsageError if reply.state == "refused" else UnreachableModel)(reply.message)
            yield reply
            if reply.state == "done":
                return
        raise DetectorError(f"the detector died with status {process.wait()}; see {self._log}")

    def _start(self) -> "subprocess.Popen[str]":
        scratch = self._stack.enter_context(TemporaryDirectory(prefix="crackloop-"))
        environment = {
            key: value for key, value in os.environ.items() if not key.startswith("ULTRALYTICS_")
        } | {
            "YOLO_CONFIG_DIR": scratch,  # the user's own settings stay unread and unwritten
            "YOLO_OFFLINE": "1",  # no telemetry and no update check
            "YOLO_AUTOINSTALL": "0",
            "YOLO_VERBOSE": "0",
            "OMP_NUM_THREADS": self._arguments[1],
            # Or glibc hands each step's activations back to the kernel, and faults them in again.
            "MALLOC_TRIM_THRESHOLD_": str(2**31),
            "MALLOC_MMAP_THRESHOLD_": str(2**30),
        }
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "loop.detector.yolo.worker", *self._arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stack.enter_context(self._log.open("a")),
            cwd=scratch,
            env=environment,
            encoding="utf-8",
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


def _placed(rows: Floats, window: Window) -> Detections:
    left, top, right, bottom = window
    return Detections(rows[:, :4] * ([right - left, bottom - top] * 2) + [left, top] * 2, rows[:, 4])


@contextmanager
def open_detector(log: Path, device: str, threads: int) -> Iterator[Detector]:
    with ExitStack() as stack:
        yield Detector(stack, log, device, threads)
