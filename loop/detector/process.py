"""The loop's end of the detector's processes."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from evaluator.boxes import Floats, Window
from evaluator.photo import Photo
from evaluator.predictions import Detections, Predictions
from evaluator.scale import Scale
from evaluator.stitching import stitched
from generator.files import whole_file
from loop import terminal
from loop.detector.jobs import PROCESSOR, Card, Export, Identify, Job, Predict, Prepare, Reply, Train
from loop.detector.lane import Lane
from loop.errors import DetectorError

LANES = 2  # a challenger and its control, or two trials


class Detector:
    """Its processes start with their first job."""

    def __init__(self, stack: ExitStack, log: Path, device: str, cores: int, most_lanes: int) -> None:
        self._stack, self._log, self._device, self._cores = stack, log, device, cores
        self._most_lanes, self._lanes = min(most_lanes, cores), list[Lane]()

    @cached_property
    def device(self) -> str:
        return self._answer(Identify()).message

    @cached_property
    def lanes(self) -> int:
        """Two jobs side by side get more from a processor than one with all the threads. Not so a GPU."""
        return self._most_lanes if self._most_lanes > 1 and self.device == PROCESSOR else 1

    def prepare(self, model: str, seed: int, out: Path) -> Scale:
        """Returns the scale at which the model was last trained."""
        scale = self._answer(Prepare(model=model, seed=seed, out=out)).scale
        assert scale
        return scale

    def train(self, jobs: Sequence[Train], title: str) -> None:
        """Skips those whose weights exist, and goes on with those that were stopped."""
        due = [job for job in jobs if not job.out.exists()]
        with terminal.progress(title, sum(job.steps for job in due)) as advance:
            for first in range(0, len(due), self.lanes) if due else ():
                with ExitStack() as files:
                    wave = [
                        job.model_copy(
                            update={
                                "out": files.enter_context(whole_file(job.out)),
                                "progress": _progress(job),
                            }
                        )
                        for job in due[first : first + self.lanes]
                    ]
                    for _ in self.advances(wave):
                        advance(1)
        for job in jobs:
            _progress(job).unlink(missing_ok=True)

    def predict(self, weights: Path, photos: Sequence[Photo], size_px: int) -> Predictions:
        """For staged photos, in their original pixels."""
        predictions = {}
        rows = self.rows(weights, [piece.path for photo in photos for piece in photo.tiles], size_px)
        with terminal.progress("Predicting", len(photos), quiet=True) as advance:
            for photo in photos:
                windows = [piece.window for piece in photo.tiles]
                tiles = [placed(next(rows), window) for window in windows]
                predictions[photo.id] = stitched(windows, tiles) if len(tiles) > 1 else tiles[0]
                advance(1)
        next(rows, None)  # takes the end of the job
        return predictions

    def export(self, weights: Path, card: Card, out: Path) -> None:
        self._answer(Export(weights=weights, card=card, out=out))

    def rows(self, weights: Path, pictures: list[Path], size_px: int) -> Iterator[Floats]:
        shares = [pictures[lane :: self.lanes] for lane in range(self.lanes)]
        for reply in self.advances(
            [Predict(weights=weights, pictures=each, size_px=size_px) for each in shares]
        ):
            yield np.array(reply.rows).reshape(-1, 5)

    def advances(self, jobs: Sequence[Job]) -> Iterator[Reply]:
        return (reply for reply in self._side_by_side(jobs) if reply.state == "advanced")

    def stop(self) -> None:
        """Ends its processes, whatever they are doing. The next job starts new ones."""
        self._stack.close()
        self._lanes.clear()

    def _answer(self, job: Job) -> Reply:
        (reply,) = self._side_by_side([job])
        return reply

    def _side_by_side(self, jobs: Sequence[Job]) -> Iterator[Reply]:
        """A reply of each job in turn."""
        while len(self._lanes) < len(jobs):
            self._lanes.append(Lane(self._stack, self._log, self._device, self._cores))
        replies = [
            lane.ask(job, self._cores // len(jobs)) for lane, job in zip(self._lanes, jobs, strict=False)
        ]
        try:
            yield from filter(None, chain.from_iterable(zip_longest(*replies)))
        except DetectorError:
            self.stop()  # one may be dead, and another still at work
            raise


def _progress(job: Train) -> Path:
    return job.out.with_suffix(".unfinished")


def placed(rows: Floats, window: Window) -> Detections:
    left, top, right, bottom = window
    return Detections(rows[:, :4] * ([right - left, bottom - top] * 2) + [left, top] * 2, rows[:, 4])


@contextmanager
def open_detector(log: Path, device: str, cores: int, most_lanes: int = 1) -> Iterator[Detector]:
    with ExitStack() as stack:
        yield Detector(stack, log, device, cores, most_lanes)
