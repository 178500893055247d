"""How fast this machine does a run's stages, from a few seconds of each."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluator.photo import Photo
from generator.batch import render_batch
from loop.config import Config, usable_cores
from loop.detector.jobs import Train
from loop.detector.process import Detector
from loop.detector.staging import samples
from loop.rendering import Stock

_STEPS, _FRAMES_PER_CORE = 9, 16


@dataclass(frozen=True)
class Speeds:
    """With every core at work."""

    step_s: float
    tile_s: float
    blender_start_s: float
    frame_s: float
    frame_bytes: float
    model_bytes: float


def measure_speeds(
    config: Config, stock: Stock, photos: Sequence[Photo], detector: Detector, start: Path, scratch: Path
) -> Speeds:
    """For a few staged photos, and the starting weights."""
    job = Train(
        start=start,
        out=scratch / "trained.pt",
        real=samples(photos),
        rendered=[],
        steps=_STEPS,
        batch=config.train.batch,
        real_share=1,
        real_finish=0,
        learning_rate=1e-6,
        mosaic=config.train.mosaic,
        size_px=config.size_px,
        seed=0,
    )
    lanes, paths = detector.lanes, [piece.path for photo in photos for piece in photo.tiles]
    jobs = [job, job.model_copy(update={"out": scratch / "beside.pt"})][:lanes]
    steps = [time.perf_counter() for _ in detector.advances(jobs)]
    tiles = [
        time.perf_counter()
        for _ in detector.rows(job.out, (paths * _STEPS * lanes)[: _STEPS * lanes], config.size_px)
    ]
    step_s, tile_s = (float(np.median(np.diff(each[::lanes]))) / lanes for each in (steps, tiles))
    return Speeds(step_s, tile_s, *_rendering(config, stock, scratch / "batch"), job.out.stat().st_size)


def _rendering(config: Config, stock: Stock, out: Path) -> tuple[float, float, float]:
    cores = usable_cores(config.cores)
    request = stock.request(stock.starting(config.distributions), _FRAMES_PER_CORE * cores, config.size_px, 0)
    done = [(time.perf_counter(), 0)]
    render_batch(
        request, out, cores, lambda count: done.extend([(time.perf_counter(), count)] if count else [])
    )
    # Each worker's first flight includes its start.
    frame_s = (done[-1][0] - done[cores][0]) / sum(count for _, count in done[cores + 1 :])
    return max(0, done[-1][0] - done[0][0] - frame_s * request.count), frame_s, bytes_in(out) / request.count


def bytes_in(folder: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))
