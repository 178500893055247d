"""Cuts an outline into a mesh, touching only the faces under it.

Each piece that is taken out gets walls and a floor of its own. So, unlike a boolean, the cut needs no
closed mesh, and can neither open a view of the sky nor remove more than its outline.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from generator.arrays import Array, Floats, Ints
from generator.mesh import BACKGROUND, TEXTURES, UV, XYZ, Layer, Mesh, area_vectors, extents, strip
from generator.scenes.charts import Chart
from generator.scenes.slabs import triangulated

_STEEPEST = 0.15  # the cosine of the steepest face that is cut


@dataclass(frozen=True)
class Cut:
    chart: Chart
    outline: BaseGeometry
    depth_m: float
    bares_inner_layer: bool = False


def cut_into(mesh: Mesh, cut: Cut) -> tuple[Mesh, Floats]:
    """The mesh after the cut, and the (n, 3, 3) triangles that were taken out of its surface."""
    chart = cut.chart
    outline = cut.outline if chart.region is None else cut.outline.intersection(chart.region)
    own = np.flatnonzero(mesh.components == chart.component)
    faces, flat = _under(mesh, own, chart, outline)
    if not len(faces):
        return mesh, np.empty((0, 3, 3))
    polygons = shapely.polygons(flat)
    rest, lid = (
        _lifted(mesh[faces], flat, each(polygons, outline))
        for each in (shapely.difference, shapely.intersection)
    )
    down = np.concatenate([-cut.depth_m * chart.axes[2], np.zeros(3)])
    starts, ends, owners = _rim(lid.corners)
    # Only the floor of a spall can be cut again, by the crack that runs through it.
    component, layer = (
        (chart.component, Layer.SPALL) if cut.bares_inner_layer else (BACKGROUND, Layer.FRACTURE)
    )
    floor = Mesh.of(lid.corners + down, lid.textures, component, layer)
    walls = Mesh.of(strip(ends, starts, down), np.tile(lid.textures[owners], 2), layer=layer)
    if cut.bares_inner_layer:
        floor.textures[:] = TEXTURES.index("inner")
        floor.corners[..., UV] = floor.triangles @ chart.axes[:2].T
    kept = np.ones(len(mesh), bool)
    kept[faces] = False
    return Mesh.joined([mesh[kept], rest, floor, walls]), lid.triangles


def traced(mesh: Mesh, faces: Ints, chart: Chart, outline: BaseGeometry) -> Floats:
    """The (n, 3, 3) triangles of these faces that lie under the outline."""
    faces, flat = _under(mesh, faces, chart, outline)
    return _lifted(mesh[faces], flat, shapely.intersection(shapely.polygons(flat), outline)).triangles


def _under(mesh: Mesh, faces: Ints, chart: Chart, outline: BaseGeometry) -> tuple[Ints, Floats]:
    """Those faces that the outline touches, and their (n, 3, 2) corners in the chart."""
    left, bottom, right, top = outline.bounds
    local = chart.to_chart(mesh.triangles[faces].reshape(-1, 3)).reshape(-1, 3, 3)
    low, high = extents(local)
    near = ((high > [left, bottom, -chart.reach_m]) & (low < [right, top, chart.reach_m])).all(axis=1)
    faces, local = faces[near], local[near]
    areas = area_vectors(local)
    facing = areas[:, 2] > np.maximum(_STEEPEST * np.linalg.norm(areas, axis=1), 1e-12)
    faces, flat = faces[facing], local[facing, :, :2]
    shapely.prepare(outline)
    touched = shapely.intersects(outline, shapely.polygons(flat))
    return faces[touched], flat[touched]


def _lifted(faces: Mesh, flat: Floats, regions: BaseGeometry | Array) -> Mesh:
    """Each face's region as triangles on that face, with its texture coordinates."""
    points, owners = triangulated(regions)
    weights = (points - flat[owners, :1]) @ np.linalg.inv(flat[:, 1:] - flat[:, :1])[owners]
    parents = faces[owners]
    corners = parents.corners[:, :1] + weights @ (parents.corners[:, 1:] - parents.corners[:, :1])
    return Mesh(corners, parents.textures, parents.components, parents.layers)


def _rim(corners: Floats) -> tuple[Floats, Floats, Ints]:
    """The edges that belong to one triangle only: their starts, ends and triangles."""
    starts, ends = corners.reshape(-1, 6), corners[:, [1, 2, 0]].reshape(-1, 6)
    keys = np.round((starts + ends)[:, XYZ] * 1e5 + 0.137).astype(np.int64)  # off the round numbers
    _, first, counts = np.unique(
        np.ascontiguousarray(keys).view("V24"), return_index=True, return_counts=True
    )
    alone = first[counts == 1]
    return starts[alone], ends[alone], alone // 3
