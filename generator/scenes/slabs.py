"""The triangles of a slab."""

from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from generator.arrays import Array, Floats, face_axes, signed_areas
from generator.mesh import TEXTURES, UV, Mesh, strip, unfolded
from generator.scenes.scene import Component, Rectangle, Slab

REVEAL_M = 0.12
_CELL_M = 0.5  # sky light is sampled at the corners, and a cut retriangulates whole faces
_MOST_CELLS = 80
_NORMALS = {"south": (0, -1, 0), "north": (0, 1, 0), "east": (1, 0, 0), "west": (-1, 0, 0), "up": (0, 0, 1)}
_AXES = {facing: face_axes(normal) for facing, normal in _NORMALS.items()}


def axes_of(slab: Slab) -> Floats:
    return _AXES[slab.facing]


def to_world(slab: Slab, points: Floats) -> Floats:
    """(..., 2) face coordinates, or (..., 3) with the height above the face."""
    return np.asarray(points @ axes_of(slab)[: points.shape[-1]] + slab.origin_m)


@lru_cache(1024)
def face_of(slab: Slab) -> BaseGeometry:
    return _body(slab).difference(_openings(slab))


def slab_mesh(component: Component, slab: Slab, index: int) -> Mesh:
    body, openings = _body(slab), _openings(slab)
    cell_m = np.inf if component.surface == "ground" else max(_CELL_M, max(slab.size_m) / _MOST_CELLS)
    reveal_m = min(REVEAL_M, slab.thickness_m / 2)
    skin = [
        _sheet(face_of(slab), 0, cell_m),
        _sheet(body, slab.thickness_m, 4 * cell_m)[:, ::-1],
        _sides(body, slab.thickness_m, cell_m),
        _sides(openings, reveal_m, cell_m)[:, ::-1],
    ]
    mesh = Mesh.joined(
        [
            Mesh.of(to_world(slab, np.concatenate(skin)), TEXTURES.index(component.surface), index),
            Mesh.of(to_world(slab, _sheet(openings, reveal_m, np.inf)), TEXTURES.index("glass")),
        ]
    )
    mesh.corners[..., UV] = unfolded(mesh.triangles, mesh.normals, axes_of(slab))
    return mesh


def triangulated(regions: BaseGeometry | Array) -> tuple[Floats, Array]:
    """(n, 3, 2) anticlockwise triangles, and the index of each one's region."""
    parts, owners = shapely.get_parts(regions, return_index=True)
    solid = shapely.area(parts) > 1e-12
    triangles = shapely.constrained_delaunay_triangles(parts[solid])
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    clockwise = signed_areas(corners) < 0
    corners[clockwise] = corners[clockwise, ::-1]
    return corners, np.repeat(owners[solid], shapely.get_num_geometries(triangles))


def _arch(span: Rectangle) -> BaseGeometry:
    left, springing, right, crown = span
    angles = np.linspace(0, np.pi, 25)
    across = (left + right) / 2 + (right - left) / 2 * np.cos(angles)
    curve = np.column_stack([across, springing + (crown - springing) * np.sin(angles)])
    return shapely.make_valid(shapely.Polygon([*curve, (left, -1), (right, -1)]))


def _body(slab: Slab) -> BaseGeometry:
    return shapely.box(0, 0, *slab.size_m).difference(shapely.union_all(list(map(_arch, slab.arches_m))))


def _openings(slab: Slab) -> BaseGeometry:
    return shapely.union_all([shapely.box(*each) for each in slab.openings_m]).intersection(_body(slab))


def _sheet(region: BaseGeometry, depth_m: float, cell_m: float) -> Floats:
    if region.is_empty:
        return np.empty((0, 3, 3))
    left, bottom, right, top = region.bounds
    xs, ys = (np.linspace(a, b, int((b - a) / cell_m) + 2) for a, b in ((left, right), (bottom, top)))
    cells = shapely.box(xs[:-1, None], ys[:-1], xs[1:, None], ys[1:]).ravel()
    shapely.prepare(region)
    whole = shapely.covers(region, cells)
    squares = shapely.get_coordinates(cells[whole]).reshape(-1, 5, 2)
    halves = squares[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 2)
    rest, _ = triangulated(shapely.intersection(cells[~whole], region))
    return np.asarray(np.insert(np.concatenate([halves, rest]), 2, -depth_m, axis=2))


def _sides(region: BaseGeometry, depth_m: float, cell_m: float) -> Floats:
    outline = shapely.segmentize(shapely.orient_polygons(region), min(2 * cell_m, 1e6))
    depths = np.linspace(0, -depth_m, int(depth_m / cell_m / 2) + 2)
    strips: list[Floats] = [np.empty((0, 3, 3))]
    for ring in shapely.get_rings(shapely.get_parts(outline)):
        for depth in depths[:-1]:
            edge = np.insert(shapely.get_coordinates(ring), 2, depth, axis=1)
            strips.append(strip(edge[:-1], edge[1:], np.array([0, 0, depths[1]])))
    return np.concatenate(strips)
