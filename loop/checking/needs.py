"""The disk and time that a run would need on this machine."""

import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluator.photo import Photo
from evaluator.scale import tile
from loop.config import Config, usable_cores
from loop.costs import Costs
from loop.detector.process import LANES, open_detector
from loop.detector.staging import staged
from loop.records import Record
from loop.rendering import Stock
from loop.speeds import bytes_in, measure_speeds
from loop.survey import Survey

_PHOTOS = 8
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
    cores, roles, scale, model = (
        usable_cores(config.cores),
        survey.roles,
        survey.scale,
        Path(config.train.model),
    )
    with TemporaryDirectory(prefix="crackloop-") as name:
        scratch, began = Path(name), time.perf_counter()
        some = roles.train[:: -(-len(roles.train) // _PHOTOS)]
        some = [staged(photo, scale, scratch / "staged") for photo in some]
        staging_s, staged_bytes = time.perf_counter() - began, bytes_in(scratch / "staged")
        with open_detector(scratch / "detector.log", config.device, cores, LANES) as detector:
            # The speed is the architecture's, so pretrained weights need not be downloaded.
            name = (
                config.train.model if model.is_absolute() or model.suffix != ".pt" else f"{model.stem}.yaml"
            )
            detector.prepare(name, 0, scratch / "start.pt")
            stock, device = Stock.of(config.render, scale.zoom(roles.train)), detector.device
            speeds = measure_speeds(config, stock, some, detector, scratch / "start.pt", scratch)

    def tiles(photos: Iterable[Photo]) -> int:
        return sum(len(scale.windows(photo)) for photo in photos)

    costs = Costs(config, speeds, _real_pictures(config, survey), tiles(roles.mined), tiles(roles.sealed))
    times_more, last = tiles(survey.photos) / tiles(some), 0
    parts = [{"staging": staging_s * times_more / cores}]
    for last in range(config.iterations + 1):
        parts.append(costs.iteration(last))
        if config.hours and sum(sum(each.values()) for each in parts) > 3600 * config.hours:
            break
    parts.append(costs.ending(last))
    seconds = {stage: sum(each.get(stage, 0) for each in parts) for part in parts for stage in part}
    model_bytes = speeds.model_bytes + _RESULT_BYTES * len(roles.mined)
    disk = (
        staged_bytes * times_more
        + last * config.render.frames * speeds.frame_bytes
        + (1 + 2 * last) * model_bytes
    )
    return Needs(
        cores=cores,
        memory_gb=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9,
        device=device,
        disk_free_gb=shutil.disk_usage(".").free / 1e9,
        disk_needed_gb=disk / 1e9,
        hours=min(sum(seconds.values()) / 3600, config.hours or float("inf")),
        hours_by_stage={stage: each / 3600 for stage, each in seconds.items()},
    )


def _real_pictures(config: Config, survey: Survey) -> int:
    """Only a schedule in epochs depends on it."""
    pictures = 0
    for photo in survey.roles.train if config.train.epochs else ():
        parts = [tile(photo, window) for window in survey.scale.windows(photo)]
        pictures += (
            1 if len(parts) == 1 else max(1, 2 * sum(bool(part and len(part.boxes)) for part in parts))
        )
    return pictures
