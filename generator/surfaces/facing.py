"""The look that one damage state gives its surface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from generator.arrays import Floats
from generator.surfaces.photos import PhotoTexture
from generator.surfaces.procedural import TILE_M, draw_bond, paint_texture
from generator.surfaces.texture import Texture

_PHOTO_SHARE = 0.5
_TEXELS = (256, 512, 768, 1024, 1536, 2048)


@dataclass(frozen=True)
class Facing:
    recipe: str
    seed: int
    photo: PhotoTexture | None = None

    def texture(self, pixel_m: float, weathering: float) -> Texture:
        """With texels about as large as a pixel: Cycles does not filter finer ones."""
        if self.photo:
            plain = self.photo.texture(pixel_m)
            rng = np.random.default_rng(self.seed)
            tint = np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.04, (3, 1, 1))).astype(np.float32)
            return replace(plain, colour=plain.colour * tint)
        texels = next((each for each in _TEXELS if TILE_M / each <= 1.15 * pixel_m), _TEXELS[-1])
        return paint_texture(self.recipe, texels, weathering, self.seed)

    def joints(self, uv_m: Floats) -> Floats:
        return (self.photo or draw_bond(self.seed)).joints(uv_m)


def draw_facing(surface: str, photos: Sequence[PhotoTexture], rng: np.random.Generator) -> Facing:
    own = [each for each in photos if each.surface == surface]
    seed, from_photo, which = int(rng.integers(2**31)), rng.random() < _PHOTO_SHARE, rng.random()
    if not (own and from_photo):
        return Facing(surface, seed)
    ends = np.cumsum([each.weight for each in own])
    return Facing(surface, seed, own[np.searchsorted(ends, which * ends[-1])])
