"""The loop's end of the detector process."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evaluator.photo import Photo
from evaluator.predictions import Detections, Predictions
from loop import terminal
from loop.detector.jobs import Job, Predict, Prepare, Reply, Train
from loop.detector.staging import stage
from loop.errors import DetectorError, UsageError


class UnreachableModel(UsageError):
    """Pretrained weights could not be downloaded."""


class Detector:
    """One process serves every job, since loading torch takes seconds. It starts with the first."""

    def __init__(self, stack: ExitStack, staged: Path, log: Path, device: str, threads: int) -> None:
        self._stack, self._staged, self._log, self._arguments = stack, staged, log, [device, str(threads)]
        self._process: subprocess.Popen[str] | None = None

    def prepare(self, model: str, seed: int, out: Path) -> int:
        """Returns the picture size at which the model was last trained."""
        (done,) = self._ask(Prepare(model=model, seed=seed, out=out))
        return done.size_px

    def train(self, job: Train, title: str) -> None:
        with terminal.progress(title, job.steps) as advance:
            for reply in self._ask(job):
                advance(reply.state == "advanced")

    def predict(self, weights: Path, photos: Sequence[Photo], size_px: int) -> Predictions:
        job = Predict(weights=weights, pictures=stage(photos, self._staged, size_px), size_px=size_px)
        predictions = {}
        with terminal.progress("Predicting", len(photos)) as advance:
            replies = (reply for reply in self._ask(job) if reply.state == "advanced")
            for photo, reply in zip(photos, replies, strict=True):
                rows = np.array(reply.rows).reshape(-1, 5)
                predictions[photo.id] = Detections(
                    rows[:, :4] * ([photo.width, photo.height] * 2), rows[:, 4]
                )
                advance(1)
        return predictions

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


@contextmanager
def open_detector(staged: Path, log: Path, device: str, threads: int) -> Iterator[Detector]:
    with ExitStack() as stack:
        yield Detector(stack, staged, log, device, threads)
