"""Copies of the photos at training scale. ultralytics never sees the user's files, which it may rewrite."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from evaluator.examining import PREVIEW_PX, digested, measured
from evaluator.photo import Photo, Piece
from evaluator.pictures import cut
from evaluator.scale import Scale, tile
from generator.files import flush, whole_file
from loop.detector.jobs import Sample


def staged(photo: Photo, scale: Scale, folder: Path) -> Photo:
    """Decodes the photo once per run. Copies are named by all that they depend on, so none is ever stale."""
    photo = digested(photo)
    facts = photo.id, photo.digest, photo.upright, photo.boxes.tolist(), scale
    record = folder / f"{hashlib.sha256(repr(facts).encode()).hexdigest()[:24]}.npz"
    windows = [photo.whole, *scale.windows(photo)]
    pieces = tuple(Piece(window, record.with_suffix(f".{index}.jpg")) for index, window in enumerate(windows))
    if record.exists():
        with np.load(record) as stored:
            return replace(photo, detail=stored["detail"], traits=stored["traits"], pieces=pieces)
    photo, picture = measured(photo, scale)
    folder.mkdir(parents=True, exist_ok=True)
    cut(picture, photo.whole, photo.whole, min(PREVIEW_PX, photo.long_side)).save(pieces[0].path, quality=88)
    for piece in pieces[1:]:
        cut(picture, photo.whole, piece.window, scale.size_px).save(piece.path, quality=97, subsampling=0)
    flush(*(piece.path for piece in pieces))
    with whole_file(record) as out:
        np.savez(out, detail=np.asarray(photo.detail), traits=np.asarray(photo.traits))
    return replace(photo, pieces=pieces)


def samples(photos: Sequence[Photo]) -> list[Sample]:
    """Of staged photos. Most tiles of a survey are bare wall, so only as many are kept as have cracks."""
    whole = [sample(photo, photo.tiles[0].path) for photo in photos if len(photo.tiles) == 1]
    large = [photo for photo in photos if len(photo.tiles) > 1]
    tiles = [
        sample(part, piece.path)
        for photo in large
        for piece in photo.tiles
        if (part := tile(photo, piece.window))
    ]
    cracked, bare = ([each for each in tiles if bool(each.boxes) == side] for side in (True, False))
    kept = np.random.default_rng(0).permutation(len(bare))[: max(len(cracked), len(large))]
    return whole + cracked + [bare[index] for index in sorted(kept)]


def sample(photo: Photo, path: Path, mask: Path | None = None) -> Sample:
    corners = photo.boxes / ([photo.width, photo.height] * 2)
    near, far = corners[:, :2], corners[:, 2:]
    return Sample(path=path, mask=mask, boxes=np.hstack([(near + far) / 2, far - near]).tolist())
