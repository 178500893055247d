"""The disk and time that a run would need, from a few seconds of each of its stages on this machine."""

import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evaluator.photo import Photo
from evaluator.scale import tile
from generator.batch import render_batch
from loop.config import Config, usable_cores
from loop.detector.jobs import Train
from loop.detector.process import LANES, Detector, open_detector
from loop.detector.staging import samples, staged
from loop.lengths import training_steps
from loop.records import Record
from loop.rendering import Stock
from loop.survey import Survey

_STEPS, _PHOTOS, _FRAMES_PER_CORE = 9, 8, 16
_HEAD_STEP = 0.6  # a trial's step, which trains the head alone, against a whole one
_RESULT_BYTES = 9000  # of a photo's predictions


class Needs(Record):
    cores: int
    memory_gb: float
    device: str
    disk_free_gb: float
    disk_needed_gb: float
    hours: float
    hours_by_stage: dict[str, float]


def measure_needs(config: Config, survey: Survey) -> Needs:
    cores, roles, scale = usable_cores(config.cores), survey.roles, survey.scale
    trials = config.iterations * config.search.trials * (config.tuner == "optuna")
    with TemporaryDirectory(prefix="crackloop-") as name:
        scratch, began = Path(name), time.perf_counter()
        some = roles.train[:: -(-len(roles.train) // _PHOTOS)]
        some = [staged(photo, scale, scratch / "staged") for photo in some]
        staging_s, staged_bytes = time.perf_counter() - began, _bytes(scratch / "staged")
        with open_detector(scratch / "detector.log", config.device, cores, LANES) as detector:
            device, step_s, tile_s = _time_detector(config, survey, detector, some, scratch)
        start_s, frame_s, frame_bytes = _time_rendering(config, survey, scratch / "batch")
        model_bytes = (scratch / "trained.pt").stat().st_size

    def tiles(photos: Iterable[Photo]) -> int:
        return sum(len(scale.windows(photo)) for photo in photos)

    frames, models = config.iterations * config.render.frames, 1 + 2 * config.iterations
    scored = (models + trials / 2) * tiles(roles.mined) + 2 * config.score_sealed * tiles(roles.sealed)
    pilots = config.fit.rounds * config.fit.frames * len(config.distributions)
    times_more = tiles(survey.photos) / tiles(some)
    seconds = {
        "staging": staging_s * times_more / cores,
        "training": (_steps(config, survey) + trials * config.search.steps * _HEAD_STEP) * step_s,
        "rendering": (frames + pilots + trials * config.search.frames) * frame_s
        + (config.iterations + config.fit.rounds + trials / LANES) * start_s,
        "predicting": scored * tile_s,
    }
    disk = (
        staged_bytes * times_more
        + frames * frame_bytes
        + models * (model_bytes + _RESULT_BYTES * len(roles.mined))
    )
    return Needs(
        cores=cores,
        memory_gb=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9,
        device=device,
        disk_free_gb=shutil.disk_usage(".").free / 1e9,
        disk_needed_gb=disk / 1e9,
        hours=sum(seconds.values()) / 3600,
        hours_by_stage={stage: each / 3600 for stage, each in seconds.items()},
    )


def _time_detector(
    config: Config, survey: Survey, detector: Detector, photos: list[Photo], scratch: Path
) -> tuple[str, float, float]:
    """The device, and the seconds for a step and for a tile's prediction."""
    train, model = config.train, Path(config.train.model)
    # The speed is the architecture's, so pretrained weights need not be downloaded.
    name = train.model if model.is_absolute() or model.suffix != ".pt" else f"{model.stem}.yaml"
    detector.prepare(name, 0, scratch / "start.pt")
    job = Train(
        start=scratch / "start.pt",
        out=scratch / "trained.pt",
        real=samples(photos),
        rendered=[],
        steps=_STEPS,
        batch=train.batch,
        real_share=1,
        real_finish=0,
        learning_rate=train.rate(pretrained=False),
        mosaic=train.mosaic,
        size_px=config.size_px,
        seed=0,
    )
    lanes = detector.lanes
    jobs = [job, job.model_copy(update={"out": scratch / "beside.pt"})][:lanes]
    steps = [time.perf_counter() for _ in detector.advances(jobs)][::lanes]
    paths = [piece.path for photo in photos for piece in photo.tiles]
    tiles = [
        time.perf_counter()
        for _ in detector.rows(job.out, (paths * _STEPS * lanes)[: _STEPS * lanes], survey.scale.size_px)
    ][::lanes]
    return detector.device, float(np.median(np.diff(steps))) / lanes, float(np.median(np.diff(tiles))) / lanes


def _time_rendering(config: Config, survey: Survey, out: Path) -> tuple[float, float, float]:
    """The seconds to start Blender and for a frame, and a frame's bytes."""
    cores, stock = usable_cores(config.cores), Stock.of(config.render, survey.scale.zoom(survey.roles.train))
    request = stock.request(stock.starting(config.distributions), _FRAMES_PER_CORE * cores, config.size_px, 0)
    done = [(time.perf_counter(), 0)]
    render_batch(
        request, out, cores, lambda count: done.extend([(time.perf_counter(), count)] if count else [])
    )
    # Each worker's first flight includes its start.
    frame_s = (done[-1][0] - done[cores][0]) / sum(count for _, count in done[cores + 1 :])
    return max(0, done[-1][0] - done[0][0] - frame_s * request.count), frame_s, _bytes(out) / request.count


def _steps(config: Config, survey: Survey) -> int:
    pictures, warm = 0, config.train.warm_start
    for photo in survey.roles.train if config.train.epochs else ():
        parts = [tile(photo, window) for window in survey.scale.windows(photo)]
        pictures += (
            1 if len(parts) == 1 else max(1, 2 * sum(bool(part and len(part.boxes)) for part in parts))
        )
    own = [
        training_steps(config, pictures, index, warm and index > 0) for index in range(config.iterations + 1)
    ]
    return sum(own) + sum(own[1:] if warm else own[1:][-1:])


def _bytes(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))
