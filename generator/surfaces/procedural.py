"""Procedural, tileable textures. Images cost Cycles far less per ray than noise nodes do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft

from generator.arrays import Floats
from generator.surfaces.bond import Bond
from generator.surfaces.texture import Texture

TILE_M = 2.0
_Tile = tuple[Floats, Floats]  # colour and relief
_EARTH = np.array([1.1, 1, 0.6], np.float32)[:, None, None]
_BRICK_COLOURS = np.array(
    [(0.42, 0.1, 0.05), (0.5, 0.17, 0.08), (0.3, 0.09, 0.06), (0.5, 0.33, 0.18), (0.16, 0.1, 0.08)]
)


@cache
def _field(texels: int, across_mm: float, up_mm: float) -> Floats:
    """Periodic noise with features of about this size. Its variance is 1, less what is finer than a texel."""
    white = np.random.default_rng([int(across_mm), int(up_mm)]).standard_normal((texels, texels), np.float32)
    spacing_mm = 1000 * TILE_M / texels
    across, up = fft.rfftfreq(texels, spacing_mm) * across_mm, fft.fftfreq(texels, spacing_mm) * up_mm
    falloff = (1 + 4 * (across**2 + up[:, None] ** 2)) ** -1.5
    field = fft.irfft2(fft.rfft2(white) * falloff.astype(np.float32))
    scale = float(np.sqrt(8 * across_mm * up_mm / np.pi)) / spacing_mm  # from the integral of the falloff
    return np.asarray((field - field.mean()) * scale)


@dataclass(frozen=True)
class _Painter:
    texels: int
    weathering: float
    bond: Bond
    rng: np.random.Generator

    def noise(self, across_mm: float, up_mm: float | None = None) -> Floats:
        field = _field(self.texels, across_mm, up_mm or across_mm)
        return np.roll(field, tuple((self.rng.random(2) * self.texels).astype(int)), (0, 1))

    def wear(self, most: float) -> float:
        return most * self.rng.uniform(0.2, 1) * (0.15 + 0.85 * self.weathering)

    def spots(self, size_mm: float, rarity: float) -> Floats:
        return np.clip(3 * (self.noise(size_mm) - rarity), 0, 1)

    def stains(self) -> Floats:
        """The logarithm of a brightness factor: clouds, rain streaks, damp patches and runs of dirt."""
        return np.asarray(
            self.wear(0.22) * self.noise(400)
            + self.wear(0.12) * self.noise(40)
            + self.wear(0.16) * self.noise(40, 900)
            - self.wear(0.5) * self.spots(150, 1.7)
            - self.wear(0.35) * np.clip(self.noise(40, 900) + self.noise(400) - 2.2, 0, 1)
        )

    def tinted(self, shade: Floats, darkest: float, lightest: float, cast: float) -> Floats:
        warmth = self.rng.normal(0.5 * cast, cast) * np.array([1, 0, -1.3])
        base = self.rng.uniform(darkest, lightest) * np.exp(warmth + self.rng.normal(0, cast / 3, 3))
        return np.asarray(base.astype(np.float32)[:, None, None] * np.exp(shade))


def _plaster(paint: _Painter) -> _Tile:
    grain = paint.noise(6)
    shade = 0.7 * paint.stains() + paint.wear(0.06) * grain - paint.wear(0.5) * paint.spots(12, 3.1)
    relief = paint.wear(0.25) * grain + paint.wear(1.2) * paint.noise(90)
    return paint.tinted(shade, 0.3, 0.7, 0.11), relief


def _concrete(paint: _Painter) -> _Tile:
    grain, pores = paint.noise(6), paint.spots(12, paint.rng.uniform(2.2, 3.2))
    shade = paint.stains() + paint.wear(0.14) * grain - paint.wear(1.5) * pores
    relief = paint.wear(0.4) * grain - pores
    if paint.rng.random() < 0.5:  # weathered down to the aggregate
        stones = paint.spots(12, paint.rng.uniform(0.5, 1.3))
        shade += paint.rng.choice([-1, -1, 0.5]).item() * paint.wear(1.3) * stones + paint.wear(0.3) * grain
        relief += paint.wear(3) * stones + paint.wear(1.5) * grain
    else:  # straight marks between formwork boards, which are not cracks
        boards = np.linspace(0, paint.rng.integers(3, 14), paint.texels, endpoint=False, dtype=np.float32)
        marks = np.exp(-(((boards % 1 - 0.5) / (boards[-1] * paint.rng.uniform(0.001, 0.004))) ** 2))
        seams = (marks if paint.rng.random() < 0.7 else marks[:, None]) * (1 + 0.5 * paint.noise(90))
        shade -= paint.wear(0.6) * seams
        relief += paint.wear(1.5) * seams
    return paint.tinted(shade, 0.25, 0.55, 0.06), relief


def _asphalt(paint: _Painter) -> _Tile:
    stones = paint.noise(12) + 0.7 * paint.noise(6)
    shade = 0.5 * paint.stains() + (0.12 + paint.wear(0.45)) * stones
    return paint.tinted(shade, 0.08, 0.26, 0.04), (0.5 + paint.wear(2.5)) * stones


def _masonry(paint: _Painter) -> _Tile:
    rng = paint.rng
    columns, courses = round(TILE_M / paint.bond.brick_m), round(TILE_M / paint.bond.course_m)
    position = (np.arange(paint.texels, dtype=np.float32) + 0.5) * (TILE_M / paint.texels)
    column, course, to_joint_mm = paint.bond.locate(position, position[:, None])
    edge_mm = rng.uniform(3.5, 7.5) + (0.4 + paint.wear(1.8)) * paint.noise(40)
    brick = np.clip((to_joint_mm - edge_mm) / max(2, 1000 * TILE_M / paint.texels) + 0.5, 0, 1)
    tones = rng.choice(_BRICK_COLOURS, p=[0.35, 0.25, 0.2, 0.1, 0.1]) * np.exp(
        rng.normal(0, 0.08 + paint.wear(0.5), (courses * columns, 1))
        + rng.normal(0, 0.03 + paint.wear(0.12), (courses * columns, 1)) * [0, 1, 1.3]
    )
    bricks = tones.T.astype(np.float32)[:, course.astype(int) * columns + column.astype(int) % columns]
    mortar = paint.tinted(np.zeros((1, 1), np.float32), 0.16, 0.62, 0.09)
    colour = mortar + brick * (bricks - mortar)
    if rng.random() < 0.12:  # painted over
        colour += 0.8 * (paint.tinted(np.zeros((1, 1), np.float32), 0.3, 0.7, 0.08) - colour)
    grain = paint.noise(6)
    colour += paint.wear(0.7) * paint.spots(40, 1.2) * (0.5 - colour)  # lime bloom
    colour *= np.exp(paint.stains() + paint.wear(0.25) * grain + rng.uniform(0.1, 0.5) * (brick - 1))
    return colour, rng.uniform(0.5, 4) * brick + paint.wear(1.2) * grain


def _ground(paint: _Painter) -> _Tile:
    lumps = paint.noise(40)
    return paint.tinted(0.3 * lumps + paint.stains(), 0.1, 0.2, 0.03) * _EARTH, 2 * lumps


def _plain(darkest: float, lightest: float) -> Callable[[_Painter], _Tile]:
    return lambda paint: (paint.tinted(0.5 * paint.stains(), darkest, lightest, 0.05), 0 * paint.noise(40))


def _aggregate(paint: _Painter) -> _Tile:
    stones, sand = paint.spots(40, 0.3), paint.noise(6)
    shade = stones * (0.45 * paint.noise(90) - 0.3) + 0.25 * sand + 0.15 * paint.noise(40)
    return paint.tinted(shade, 0.25, 0.45, 0.06), 4 * stones + sand


_RECIPES: dict[str, Callable[[_Painter], _Tile]] = {
    "plaster": _plaster,
    "masonry": _masonry,
    "concrete": _concrete,
    "asphalt": _asphalt,
    "aggregate": _aggregate,
    "ground": _ground,
    "paint": _plain(0.3, 0.7),
    "glass": _plain(0.03, 0.05),
    "cable": _plain(0.02, 0.04),
}


def draw_bond(seed: int) -> Bond:
    rng = np.random.default_rng([seed, 1])
    return Bond(TILE_M / int(rng.integers(7, 11)), TILE_M / 2 / int(rng.integers(11, 15)))


def paint_texture(recipe: str, texels: int, weathering: float, seed: int) -> Texture:
    painter = _Painter(texels, weathering, draw_bond(seed), np.random.default_rng(seed))
    return Texture(*_RECIPES[recipe](painter), (TILE_M, TILE_M))
