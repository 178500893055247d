"""Flat coordinates on the surface around a line, in which its crack is drawn."""

from dataclasses import dataclass

import numpy as np
from shapely.geometry.base import BaseGeometry

from generator.arrays import Floats, face_axes, sphere, unit
from generator.mesh import Mesh
from generator.rays import Rays

_PROBES = sphere(24)
_STATIONS = np.linspace(0.02, 0.98, 9)


@dataclass(frozen=True)
class Chart:
    origin: Floats  # (3,), the middle of the line
    axes: Floats  # rows: rightwards, up and out of the surface
    line: Floats  # (2, 2)
    component: int
    reach_m: float  # how far the surface may lie from the chart's plane
    region: BaseGeometry | None = None  # all that may be cut, where that is known

    def to_world(self, points: Floats) -> Floats:
        """(..., 2) chart coordinates, or (..., 3) with the height above the plane."""
        return np.asarray(points @ self.axes[: points.shape[-1]] + self.origin)

    def to_chart(self, points: Floats) -> Floats:
        return np.asarray((points - self.origin) @ self.axes.T)

    def along_line(self) -> Floats:
        return np.asarray(np.linspace(self.line[0], self.line[1], 20))

    def draped(self, points: Floats, rays: Rays) -> Floats:
        """(n, 2) points moved onto the surface. Where there is none, they stay on the plane."""
        _, reach = rays.cast(self.to_world(points) + self.reach_m * self.axes[2], -self.axes[2])
        heights = np.where(reach < 2 * self.reach_m, self.reach_m - reach, 0)
        return self.to_world(np.column_stack([points, heights]))


def tolerance_m(ends: Floats) -> float:
    """How far a line may stray from a rough surface."""
    return max(0.1, 0.05 * float(np.linalg.norm(ends[1] - ends[0])))


def chart_of(ends: Floats, mesh: Mesh, rays: Rays, component: int | None = None) -> Chart | None:
    """None if the line does not lie on the mesh, or on the component if one is given. It may span a hole."""
    tolerance = tolerance_m(ends)
    stations = ends[0] + np.outer(_STATIONS, ends[1] - ends[0])
    faces, reach = rays.cast(stations[:, None] + tolerance * _PROBES, -_PROBES)
    near = (reach < 2 * tolerance) & ((mesh.normals[faces] * _PROBES).sum(-1) > 0)
    if component is None and near.any():
        component = int(np.bincount(mesh.components[faces[near]] + 1).argmax()) - 1
    near &= mesh.components[faces] == component
    if component is None or near.any(axis=1).mean() < 0.7 or not near[[0, -1]].any(axis=1).all():
        return None
    normals = mesh.normals[faces[near]]
    agreeing = normals @ normals.T > 0.8  # reveals and ledges beside the line must not tilt it
    along = unit(ends[1] - ends[0])
    normal = normals[agreeing[agreeing.sum(axis=1).argmax()]].mean(axis=0)
    if abs(unit(normal) @ along) > 0.7:
        return None
    axes, origin = face_axes(normal - along * (normal @ along)), ends.mean(axis=0)
    return Chart(origin, axes, (ends - origin) @ axes[:2].T, component, 2 * tolerance)
