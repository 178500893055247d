"""Surface textures cut from the parts of training photos that lie outside every box."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from evaluator.boxes import Boxes, Window, grown
from generator.parameters import Surface
from generator.surfaces.photos import PhotoTexture
from loop.detector.jobs import Sample

_FEWEST, _MOST = 5, 200  # they take half of a surface's flights, which fewer would make monotonous
_MARGIN = 0.02  # of the frame: cracks run on a little past their boxes
_NARROWEST = 0.3  # of the frame: a narrower strip repeats too plainly
_CELLS = 32


def cut_textures(samples: Sequence[Sample], surface: Surface, folder: Path) -> list[PhotoTexture]:
    """In a frame of one metre, each is as large as it was in its photo, and is named within the folder.

    Only cracked photos are taken, since an undamaged one may show anything.
    """
    cracked, textures = [each for each in samples if each.boxes], list[PhotoTexture]()
    for index in np.random.default_rng(0).permutation(len(cracked)):
        with Image.open(cracked[index].path) as picture:
            side = max(picture.size)
            boxes = grown(cracked[index].corners(*picture.size), _MARGIN * side, *picture.size)
            left, top, right, bottom = window = bare_window(boxes, *picture.size)
            if min(right - left, bottom - top) < _NARROWEST * side:
                continue
            bare = np.asarray(picture.crop(window).convert("RGB"))
        # Mirrored, so that it tiles without a seam.
        tile = np.pad(bare, [(0, len(bare)), (0, bare.shape[1]), (0, 0)], "symmetric")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(tile).save(path := folder / f"{surface}_{len(textures):03d}.jpg", quality=97)
        width_m = tile.shape[1] / side
        textures.append(PhotoTexture(surface=surface, colour=Path(path.name), height=None, width_m=width_m))
        if len(textures) == _MOST:
            break
    return textures if len(textures) >= _FEWEST else []


def for_frame(textures: Sequence[PhotoTexture], frame_m: float) -> list[PhotoTexture]:
    """Cut textures, as large in a frame of `frame_m` as they were in their photos."""
    return [each.model_copy(update={"width_m": each.width_m * frame_m}) for each in textures]


def bare_window(boxes: Boxes, width: int, height: int) -> Window:
    """A large window that touches no box, and rather square than long. Empty if there is none."""
    xs, ys = (np.linspace(0, side, _CELLS + 1).round().astype(int) for side in (width, height))
    taken = np.zeros((_CELLS, _CELLS), bool)
    for left, top, right, bottom in boxes:
        taken |= np.outer((ys[1:] > top) & (ys[:-1] < bottom), (xs[1:] > left) & (xs[:-1] < right))
    sums = np.pad(taken.cumsum(0).cumsum(1), (1, 0))
    first, last = np.triu_indices(_CELLS + 1, 1)
    rows = sums[last] - sums[first]
    across, down = xs[last] - xs[first], (ys[last] - ys[first])[:, None]
    worth = (rows[:, last] == rows[:, first]) * across * down * np.minimum(across, down)
    row, column = np.unravel_index(worth.argmax(), worth.shape)
    if not worth.any():
        return 0, 0, 0, 0
    return int(xs[first[column]]), int(ys[first[row]]), int(xs[last[column]]), int(ys[last[row]])
