"""From meta-annotations to crack outlines, in the coordinates of a component's face."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d
from shapely.geometry.base import BaseGeometry

from generator.arrays import Floats
from generator.bond import Bond
from generator.parameters import Distribution, draw
from generator.scene import Component, MetaAnnotation

_STEP_M = 0.006
_RIM_M = 0.002  # left uncut, so that a cut never opens the side of a slab


@dataclass(frozen=True)
class Crack:
    path: Floats  # (n, 2), the centre line
    outline: BaseGeometry
    thickness_mm: float
    depth_mm: float


def draw_cracks(
    component: Component, shared: Distribution, bond: Bond | None, rng: np.random.Generator
) -> list[Crack]:
    """One damage state: at least one crack, unless every probability is zero. Outlines never overlap."""
    lines = component.meta_annotations
    distributions = [line.distribution(shared) for line in lines]
    chances = np.array([each.probability for each in distributions])
    appears = rng.random(len(lines)) < chances
    if not appears.any() and chances.any():
        appears[rng.choice(len(lines), p=chances / chances.sum())] = True
    intact = component.face().buffer(-_RIM_M, join_style="mitre")
    cracks: list[Crack] = []
    for index in np.flatnonzero(appears):
        crack = draw_crack(lines[index], distributions[index], bond, rng)
        outline = crack.outline.intersection(intact)
        for earlier in cracks:
            if outline.intersects(earlier.outline):
                outline = outline.difference(earlier.outline.buffer(0.0002))
        pieces = [piece for piece in shapely.get_parts(outline) if piece.area > 1e-7]
        if pieces:
            cracks.append(replace(crack, outline=shapely.MultiPolygon(pieces)))
    return cracks


def draw_crack(
    line: MetaAnnotation, distribution: Distribution, bond: Bond | None, rng: np.random.Generator
) -> Crack:
    covered = draw(rng, distribution.length_pct) / 100
    first = rng.uniform(0, 1 - covered)
    start, end = np.array(line.line_m)
    path = _resampled(start + np.outer([first, first + covered], end - start))
    path = _perturbed(path, draw(rng, distribution.roughness_low_mm), (0.35, 0.18, 0.09), rng)
    if bond:
        stairs = _resampled(bond.follow(path, rng))
        path = stairs if len(stairs) > 4 else path  # too short to reach a joint
    path = _perturbed(path, draw(rng, distribution.roughness_high_mm), (0.035, 0.014), rng)
    thickness_mm = draw(rng, distribution.thickness_mm)
    return Crack(path, _outline(path, thickness_mm, rng), thickness_mm, draw(rng, distribution.depth_mm))


def _resampled(corners: Floats) -> Floats:
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))])
    stations = np.linspace(0, along[-1], max(4, round(along[-1] / _STEP_M)))
    return np.column_stack([np.interp(stations, along, column) for column in corners.T])


def _noise(count: int, wavelengths_m: tuple[float, ...], rng: np.random.Generator) -> Floats:
    """Piecewise-linear noise whose RMS is about 1. Longer waves are stronger."""
    stations = np.arange(count) * _STEP_M
    powers = np.array(wavelengths_m) ** 1.5
    strengths = np.sqrt(powers / powers.sum())
    total = np.zeros(count)
    for wavelength, strength in zip(wavelengths_m, strengths, strict=True):
        position = stations / wavelength + rng.random()
        knots = rng.normal(size=int(position[-1]) + 2)
        total += strength * np.interp(position, np.arange(len(knots)), knots)
    return np.asarray(total * np.sqrt(1.5))  # interpolation leaves two thirds of the variance


def _normals(path: Floats) -> Floats:
    tangents = gaussian_filter1d(np.gradient(path, axis=0), 1, axis=0, mode="nearest")
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-12
    return np.column_stack([-tangents[:, 1], tangents[:, 0]])


def _perturbed(
    path: Floats, rms_mm: float, wavelengths_m: tuple[float, ...], rng: np.random.Generator
) -> Floats:
    return path + _normals(path) * (rms_mm / 1000 * _noise(len(path), wavelengths_m, rng))[:, None]


def _outline(path: Floats, thickness_mm: float, rng: np.random.Generator) -> BaseGeometry:
    along = np.linspace(0, 1, len(path))
    taper = np.clip(0.3 + 6 * np.minimum(along, 1 - along), 0, 1)
    swell = _noise(len(path), (0.12, 0.05), rng)
    normals = _normals(path)
    edges = []
    for side in (1, -1):
        chipped = np.exp(0.25 * swell + 0.2 * _noise(len(path), (0.015,), rng) - 0.05)
        edges.append(path + side * normals * (thickness_mm / 2000 * taper * chipped)[:, None])
    ring = shapely.Polygon(np.concatenate([edges[0], edges[1][::-1]]))
    # The edges cross themselves in tight bends.
    return shapely.make_valid(ring, method="structure", keep_collapsed=False)
