"""Procedural, tileable textures. Images cost Cycles far less per ray than noise nodes do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft

from generator.arrays import Floats
from generator.bond import Bond

TILE_M = 2.0
_EARTH = np.array([1.1, 1, 0.6], np.float32)[:, None, None]
_BRICK_COLOURS = np.array(
    [(0.42, 0.1, 0.05), (0.5, 0.17, 0.08), (0.3, 0.09, 0.06), (0.5, 0.33, 0.18), (0.16, 0.1, 0.08)]
)


@dataclass(frozen=True)
class Texture:
    """Row 0 is the bottom of the tile, as in Blender."""

    colour: Floats  # (3, n, n), linear RGB
    relief_mm: Floats  # (n, n)
    bond: Bond | None = None


@cache
def _field(texels: int, across_mm: float, up_mm: float) -> Floats:
    """Periodic noise of unit variance, with features of about the given size."""
    white = np.random.default_rng([int(across_mm), int(up_mm)]).standard_normal((texels, texels), np.float32)
    spacing_mm = 1000 * TILE_M / texels
    across, up = fft.rfftfreq(texels, spacing_mm) * across_mm, fft.fftfreq(texels, spacing_mm) * up_mm
    falloff = (1 + 4 * (across**2 + up[:, None] ** 2)) ** -1.5
    field = fft.irfft2(fft.rfft2(white) * falloff.astype(np.float32))
    return np.asarray((field - field.mean()) / field.std())


@dataclass(frozen=True)
class _Painter:
    texels: int
    weathering: float
    rng: np.random.Generator

    def noise(self, across_mm: float, up_mm: float | None = None) -> Floats:
        field = _field(self.texels, across_mm, up_mm or across_mm)
        return np.roll(field, tuple(self.rng.integers(self.texels, size=2)), (0, 1))

    def wear(self, most: float) -> float:
        return most * self.rng.uniform(0.2, 1) * (0.15 + 0.85 * self.weathering)

    def spots(self, size_mm: float, rarity: float) -> Floats:
        return np.clip(3 * (self.noise(size_mm) - rarity), 0, 1)

    def stains(self) -> Floats:
        """The logarithm of a brightness factor: clouds, damp patches and rain streaks."""
        return np.asarray(
            self.wear(0.22) * self.noise(400)
            + self.wear(0.12) * self.noise(40)
            + self.wear(0.16) * self.noise(40, 900)
            - self.wear(0.5) * self.spots(150, 1.7)
        )

    def tinted(self, shade: Floats, darkest: float, lightest: float, cast: float) -> Floats:
        warmth = self.rng.normal(0.5 * cast, cast) * np.array([1, 0, -1.3])
        base = self.rng.uniform(darkest, lightest) * np.exp(warmth + self.rng.normal(0, cast / 3, 3))
        return np.asarray(base.astype(np.float32)[:, None, None] * np.exp(shade))


def _plaster(paint: _Painter) -> Texture:
    grain = paint.noise(6)
    shade = 0.7 * paint.stains() + paint.wear(0.06) * grain - paint.wear(0.5) * paint.spots(12, 3.1)
    relief = paint.wear(0.25) * grain + paint.wear(1.2) * paint.noise(90)
    return Texture(paint.tinted(shade, 0.3, 0.7, 0.11), relief)


def _concrete(paint: _Painter) -> Texture:
    grain, pores = paint.noise(6), paint.spots(12, paint.rng.uniform(2.2, 3.2))
    shade = paint.stains() + paint.wear(0.14) * grain - paint.wear(1.5) * pores
    relief = paint.wear(0.4) * grain - pores
    if paint.rng.random() < 0.4:  # weathered down to the aggregate
        stones = paint.spots(12, paint.rng.uniform(0.5, 1.3))
        shade += paint.rng.choice([-1, -1, 0.5]).item() * paint.wear(1.3) * stones + paint.wear(0.3) * grain
        relief += paint.wear(2) * stones
    else:  # straight marks between formwork boards, which are not cracks
        boards = np.linspace(0, paint.rng.integers(3, 14), paint.texels, endpoint=False, dtype=np.float32)
        marks = np.exp(-(((boards % 1 - 0.5) / (boards[-1] * paint.rng.uniform(0.001, 0.004))) ** 2))
        seams = (marks if paint.rng.random() < 0.7 else marks[:, None]) * (1 + 0.5 * paint.noise(90))
        shade -= paint.wear(0.6) * seams
        relief += paint.wear(1.5) * seams
    return Texture(paint.tinted(shade, 0.25, 0.55, 0.06), relief)


def _asphalt(paint: _Painter) -> Texture:
    stones = paint.noise(12) + 0.7 * paint.noise(6)
    shade = 0.5 * paint.stains() + (0.12 + paint.wear(0.45)) * stones
    return Texture(paint.tinted(shade, 0.08, 0.26, 0.04), paint.wear(1.5) * stones)


def _masonry(paint: _Painter) -> Texture:
    rng = paint.rng
    columns, courses = int(rng.integers(7, 11)), 2 * int(rng.integers(11, 15))
    bond = Bond(TILE_M / columns, TILE_M / courses)
    position = (np.arange(paint.texels, dtype=np.float32) + 0.5) * (TILE_M / paint.texels)
    up = position[:, None] / bond.course_m
    across = position / bond.brick_m - np.floor(up) % 2 / 2
    column, course = np.floor(across), np.floor(up)
    to_joint_mm = 1000 * np.minimum(
        (0.5 - np.abs(across - column - 0.5)) * bond.brick_m,
        (0.5 - np.abs(up - course - 0.5)) * bond.course_m,
    )
    edge_mm = rng.uniform(3.5, 7.5) + (0.4 + paint.wear(1.8)) * paint.noise(40)
    brick = np.clip((to_joint_mm - edge_mm) / 2 + 0.5, 0, 1)
    tones = rng.choice(_BRICK_COLOURS, p=[0.35, 0.25, 0.2, 0.1, 0.1]) * np.exp(
        rng.normal(0, 0.08 + paint.wear(0.5), (courses * columns, 1))
        + rng.normal(0, 0.03 + paint.wear(0.12), (courses * columns, 1)) * [0, 1, 1.3]
    )
    bricks = tones.T.astype(np.float32)[:, course.astype(int) * columns + column.astype(int) % columns]
    mortar = paint.tinted(np.zeros((1, 1), np.float32), 0.16, 0.62, 0.09)
    colour = mortar + brick * (bricks - mortar)
    if rng.random() < 0.12:  # painted over
        colour += 0.9 * (paint.tinted(np.zeros((1, 1), np.float32), 0.3, 0.7, 0.08) - colour)
    grain = paint.noise(6)
    colour += paint.wear(0.7) * paint.spots(40, 1.2) * (0.5 - colour)  # lime bloom
    colour *= np.exp(paint.stains() + paint.wear(0.25) * grain)
    return Texture(colour, rng.uniform(0.5, 4) * brick + paint.wear(0.6) * grain, bond)


def _ground(paint: _Painter) -> Texture:
    lumps = paint.noise(40)
    return Texture(paint.tinted(0.3 * lumps + paint.stains(), 0.1, 0.2, 0.03) * _EARTH, 2 * lumps)


_RECIPES: dict[str, Callable[[_Painter], Texture]] = {
    "plaster": _plaster,
    "masonry": _masonry,
    "concrete": _concrete,
    "asphalt": _asphalt,
    "ground": _ground,
}


def draw_texture(surface: str, texels: int, weathering: float, rng: np.random.Generator) -> Texture:
    return _RECIPES[surface](_Painter(texels, weathering, rng))
