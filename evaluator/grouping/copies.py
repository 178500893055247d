"""Finds copies of one photo: resized, recompressed, mirrored or turned by quarters."""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from evaluator.boxes import Flags, Indices
from evaluator.photo import Detail

_SIDE = 32
_GRAIN = 1.5  # grey levels; stronger detail is flattened, so that a like crack on another wall is no copy
# Two bare walls with like cracks correlate by chance, so detail that is less spread out must agree better.
_SPREADS, _LEAST_CORRELATIONS = (0.1, 0.15, 0.45), (0.97, 0.93, 0.55)
_FREQUENCIES, _TABLES = 16, 96
_MOST_UNLIKE_SIGNS = 0.36
_ONES = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).sum(axis=1, dtype=np.uint8)
_TRIED_PER_BUCKET = 3  # keeps the work linear where thousands of photos look alike
_CHUNK = 4096


def detail_of(picture: Image.Image) -> Detail:
    """The fine detail of a thumbnail. Shading, which any two bare walls share, is taken out."""
    small = picture.convert("L").convert("F").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    grey = np.asarray(small)
    detail = np.tanh((grey - ndimage.gaussian_filter(grey, 1)) / _GRAIN)
    # Without what whole rows and columns share, such as black bars or the courses of a brick wall.
    detail -= detail.mean(axis=0) + detail.mean(axis=1, keepdims=True) - detail.mean()
    return np.asarray(np.clip(detail * 100, -127, 127).round(), np.int8)


def copies(details: Sequence[Detail]) -> list[tuple[int, int]]:
    """Pairs of indices: enough of them to link each set of copies."""
    if len(details) < 2:
        return []
    stack = np.stack(details)
    signs = np.concatenate([_signs(stack[at : at + _CHUNK]) for at in range(0, len(stack), _CHUNK)])
    index, odd, pairs = _Index(signs), np.arange(_FREQUENCIES) % 2 == 0, set[tuple[int, int]]()
    # A mirror negates the odd frequencies, so one transform serves all eight views.
    for swap, down, across in np.ndindex(2, 2, 2):
        turned = (
            (signs.swapaxes(1, 2) if swap else signs) ^ (odd[:, None] & bool(down)) ^ (odd & bool(across))
        )
        view = (stack.swapaxes(1, 2) if swap else stack)[:, :: 1 - 2 * down, :: 1 - 2 * across]
        candidates = index.near(turned)
        for at in range(0, len(candidates), _CHUNK):
            some = candidates[at : at + _CHUNK]
            pairs.update(map(tuple, np.sort(some[_are_alike(view[some[:, 0]], stack[some[:, 1]])]).tolist()))
    return sorted(pairs)


def _signs(details: Detail) -> Flags:
    """Of the lowest frequencies, from 1 on, which compression spares."""
    spectrum = fft.dctn(details.astype(np.float32), axes=(1, 2))
    return np.asarray(spectrum[:, 1 : _FREQUENCIES + 1, 1 : _FREQUENCIES + 1] > 0)


class _Index:
    """Each table buckets the photos by its own choice of signs, so that copies meet in at least one."""

    def __init__(self, signs: Flags) -> None:
        self._count, self._packed = len(signs), np.packbits(signs.reshape(len(signs), -1), axis=1)
        self._bits, rng = min(24, len(signs).bit_length() + 1), np.random.default_rng(0)
        chances = 1 / np.add(*np.indices(signs.shape[1:]) + 2).ravel()
        self._choices = [
            rng.choice(len(chances), self._bits, replace=False, p=chances / chances.sum())
            for _ in range(_TABLES)
        ]
        self._tables = []
        for keys in self._keys(signs):
            ends = np.cumsum(np.bincount(keys + 1, minlength=2**self._bits + 1), dtype=np.int32)
            self._tables.append((np.argsort(keys, kind="stable").astype(np.int32), ends))

    def near(self, signs: Flags) -> Indices:
        """Rows of an index into these signs, and one into the stored ones."""
        packed, codes = np.packbits(signs.reshape(len(signs), -1), axis=1), []
        for keys, (order, ends) in zip(self._keys(signs), self._tables, strict=True):
            asking, steps = np.nonzero(np.arange(_TRIED_PER_BUCKET) < (ends[keys + 1] - ends[keys])[:, None])
            met = order[ends[keys[asking]] + steps]
            unlike = _ONES[packed[asking] ^ self._packed[met]].sum(axis=1) / _FREQUENCIES**2
            codes.append((asking * self._count + met)[(unlike <= _MOST_UNLIKE_SIGNS) & (asking != met)])
        return np.column_stack(np.divmod(np.unique(np.concatenate(codes)), self._count))

    def _keys(self, signs: Flags) -> Iterator[Indices]:
        rows = np.ascontiguousarray(signs.reshape(len(signs), -1).T)
        values = 2 ** np.arange(self._bits, dtype=np.float32)  # exact up to 24 bits
        return ((values @ rows[choice]).astype(int) for choice in self._choices)


def _are_alike(first: Detail, second: Detail) -> Flags:
    one, other = (each.reshape(len(each), -1).astype(np.float32) for each in (first, second))
    products, energies = one * other, (one**2 + other**2) / 2
    strengths = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    spread = energies.mean(axis=1) ** 2 / np.maximum((energies**2).mean(axis=1), 1e-6)
    return np.asarray(products.sum(axis=1) > strengths * np.interp(spread, _SPREADS, _LEAST_CORRELATIONS))
