"""Copies of the photos at training size. ultralytics never sees the user's files, which it may rewrite."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from evaluator.photo import Photo
from generator.files import whole_file
from loop import terminal
from loop.detector.jobs import Sample


def stage(photos: Sequence[Photo], folder: Path, size_px: int) -> list[Path]:
    """Each photo is decoded once per run. Copies are named by content, so a stale one is never used."""
    paths = [folder / f"{photo.digest}_{'upright' if photo.upright else 'stored'}.jpg" for photo in photos]
    missing = {path: photo for path, photo in zip(paths, photos, strict=True) if not path.exists()}

    def copy(path: Path) -> None:
        with whole_file(path) as partial:
            missing[path].picture(size_px).save(partial, quality=97, subsampling=0)

    if missing:
        with terminal.progress("Staging photos", len(missing)) as advance, ThreadPoolExecutor(8) as pool:
            for _ in pool.map(copy, missing):
                advance(1)
    return paths


def sample(photo: Photo, path: Path) -> Sample:
    corners = photo.boxes / ([photo.width, photo.height] * 2)
    near, far = corners[:, :2], corners[:, 2:]
    return Sample(path=path, boxes=np.hstack([(near + far) / 2, far - near]).tolist())
