"""A pinhole camera."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from generator.arrays import Flags, Floats, unit

CameraName = Literal["square", "mavic-3e", "mavic-3e-tele", "phantom-4-rtk", "zenmuse-p1-35"]
# The field of view across the diagonal, in degrees, and the picture's width over its height.
PRESETS: dict[CameraName, tuple[float, float]] = {
    "square": (66.8, 1),
    "mavic-3e": (84, 4 / 3),
    "mavic-3e-tele": (15, 4 / 3),
    "phantom-4-rtk": (84, 3 / 2),
    "zenmuse-p1-35": (63.5, 3 / 2),
}


@dataclass(frozen=True)
class Lens:
    width_px: int
    height_px: int
    focal_px: float

    @classmethod
    def of(cls, name: CameraName, width_px: int, zoom: float = 1) -> "Lens":
        diagonal_deg, aspect = PRESETS[name]
        height_px = round(width_px / aspect)
        focal_px = float(np.hypot(width_px, height_px) / 2 / np.tan(np.radians(diagonal_deg / 2)))
        return cls(width_px, height_px if zoom == 1 else width_px, focal_px * zoom)

    @property
    def size(self) -> Floats:
        return np.array([self.width_px, self.height_px], float)

    def footprint_m(self, distance_m: float) -> float:
        """Of the picture's short side."""
        return distance_m * self.height_px / self.focal_px


@dataclass(frozen=True)
class Camera:
    lens: Lens
    position: Floats  # (3,)
    axes: Floats  # rows: right, up and backwards, as in Blender
    distance_m: float

    @property
    def pixel_m(self) -> float:
        return self.distance_m / self.lens.focal_px

    def project(self, points: Floats) -> Floats:
        """(..., 3) points to (..., 2) pixels from the top left corner; NaN behind the camera."""
        local = (points - self.position) @ self.axes.T
        depth = np.where(local[..., 2:] < -1e-3, -local[..., 2:], np.nan)
        return np.asarray(local[..., :2] / depth * [1, -1] * self.lens.focal_px + self.lens.size / 2)

    def directions(self, pixels: Floats) -> Floats:
        """Unit vectors through (..., 2) pixels."""
        flat = (pixels - self.lens.size / 2) / self.lens.focal_px
        return unit(flat @ (self.axes[:2] * [[1], [-1]]) - self.axes[2])

    def grid(self, count: int) -> Floats:
        """(count, count, 2) pixels that span the picture."""
        shares = np.linspace(0, 1, count)
        return np.asarray(np.stack(np.meshgrid(shares, shares), axis=-1) * self.lens.size)

    def takes_in(self, centres: Floats, radii: Floats | float) -> Flags:
        """Whether each sphere may reach into the picture."""
        return np.asarray(((centres - self.position) @ self._outwards.T).max(axis=-1) < radii)

    @cached_property
    def _outwards(self) -> Floats:
        across, up = self.lens.size / 2 / self.lens.focal_px
        return np.asarray(unit([[1, 0, across], [-1, 0, across], [0, 1, up], [0, -1, up]]) @ self.axes)


def look_at(lens: Lens, position: Floats, target: Floats, up: Floats) -> Camera:
    back = unit(position - target)
    right = unit(np.cross(up if abs(back @ up) < 0.999 else np.roll(up, 2), back))
    axes = np.array([right, np.cross(back, right), back])
    return Camera(lens, position, axes, float(np.linalg.norm(position - target)))
