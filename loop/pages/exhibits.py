"""Small pictures that a page carries within itself."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
from PIL import Image

from evaluator.datasets.reading import read_photos
from evaluator.mining import cases
from evaluator.mining.cases import Case
from evaluator.mining.gallery import around
from evaluator.mining.tally import Tally
from evaluator.photo import Photo
from evaluator.sheets import TILE_PX, overlay
from loop.records import Record
from loop.translation import generator_surface

_PER_SURFACE, _MOST_SURFACES = 4, 8


class Exhibit(Record):
    surface: str
    caption: str
    jpeg: str  # in base 64


def missed(tally: Tally) -> list[Exhibit]:
    """From the least nearly found."""
    lost = np.random.default_rng(0).permutation(np.flatnonzero(tally.box_fault))
    chosen = _of_each_surface(cases.of_boxes(tally, lost[np.argsort(tally.found_at[lost], kind="stable")]))
    return [_of_case(tally, case, "red") for own in chosen for case in own]


def lost_by(tally: Tally, baseline: Tally, colour: str) -> list[Exhibit]:
    """Cracks that only the baseline finds, from each surface in turn."""
    turns = zip_longest(*_of_each_surface(cases.changed(tally, baseline, len(tally.found_at))))
    return [_of_case(tally, case, colour) for case in list(filter(None, chain(*turns)))[: 2 * _PER_SURFACE]]


def of_batch(batch: Path) -> list[Exhibit]:
    frames = defaultdict[str, list[Photo]](list)
    for frame in read_photos(batch):
        frames[frame.surface] += [frame] if len(frame.boxes) else []
    return [
        _exhibit(surface, "rendered", overlay(frame.expanded(3), TILE_PX))
        for surface, own in frames.items()
        for frame in own[:: len(own) // _PER_SURFACE or 1][:_PER_SURFACE]
    ]


def by_surface(real: Sequence[Exhibit], rendered: Sequence[Exhibit]) -> dict[str, list[list[Exhibit]]]:
    return {
        surface: [[each for each in side if each.surface == surface] for side in (real, rendered)]
        for surface in dict.fromkeys(each.surface for each in (*real, *rendered))
    }


def _of_each_surface(listed: Iterable[Case]) -> list[list[Case]]:
    """No photo twice, and the surfaces with most cases first."""
    firsts = defaultdict[str, dict[int, Case]](dict)
    for case in listed:
        firsts[_surface(case)].setdefault(case.photo, case)
    return [
        list(own.values())[:_PER_SURFACE]
        for own in sorted(firsts.values(), key=len, reverse=True)[:_MOST_SURFACES]
    ]


def _surface(case: Case) -> str:
    return generator_surface(case.tags[1]) or case.tags[1]


def _of_case(tally: Tally, case: Case, colour: str) -> Exhibit:
    photo = tally.matches[case.photo].photo
    picture = overlay(photo, TILE_PX, {colour: np.array([case.box])}, around(photo, case.box))
    return _exhibit(_surface(case), photo.id, picture)


def _exhibit(surface: str, caption: str, picture: Image.Image) -> Exhibit:
    picture.save(stream := io.BytesIO(), "JPEG", quality=85, subsampling=0)
    return Exhibit(surface=surface, caption=caption, jpeg=base64.b64encode(stream.getvalue()).decode())
