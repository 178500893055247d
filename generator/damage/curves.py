"""Rough lines: (n, 2) points at even steps, in metres."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from generator.arrays import Floats, unit


def stations(path: Floats) -> Floats:
    """The way along the path to each point."""
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])


def resampled(corners: Floats, step_m: float) -> Floats:
    along = stations(corners)
    even = np.linspace(0, along[-1], max(4, round(along[-1] / step_m)))
    return np.column_stack([np.interp(even, along, column) for column in corners.T])


def noise(count: int, wavelengths: tuple[float, ...], rng: np.random.Generator) -> Floats:
    """Piecewise-linear noise of RMS about 1. Wavelengths are in steps, and longer waves are stronger."""
    powers = np.array(wavelengths) ** 1.5
    total = np.zeros(count)
    for wavelength, strength in zip(wavelengths, np.sqrt(powers / powers.sum()), strict=True):
        position = np.arange(count) / wavelength + rng.random()
        knots = rng.normal(size=int(position[-1]) + 2)
        total += strength * np.interp(position, np.arange(len(knots)), knots)
    return np.asarray(total * np.sqrt(1.5))  # interpolation leaves two thirds of the variance


def normals(path: Floats) -> Floats:
    tangents = unit(gaussian_filter1d(np.gradient(path, axis=0), 1, axis=0, mode="nearest"))
    return np.column_stack([-tangents[:, 1], tangents[:, 0]])


def perturbed(
    path: Floats, rms_mm: float, wavelengths: tuple[float, ...], rng: np.random.Generator
) -> Floats:
    return path + normals(path) * (rms_mm / 1000 * noise(len(path), wavelengths, rng))[:, None]


def pinned(path: Floats, start: Floats, end: Floats | None = None) -> Floats:
    """The path bent to begin, and perhaps to end, at these points."""
    along = np.linspace(0, 1, len(path))[:, None]
    return np.asarray(
        path + (start - path[0]) * (1 - along) + (0 if end is None else (end - path[-1]) * along)
    )
