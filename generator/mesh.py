"""A component's triangles, with its openings and cracks cut into the front face."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from generator.arrays import Floats
from generator.cracks import Crack
from generator.scene import Component

_REVEAL_M = 0.12


class Layer(IntEnum):
    SKIN = 0
    FRACTURE = 1
    GLASS = 2


@dataclass(frozen=True)
class Mesh:
    triangles: Floats  # (n, 3, 3), in the world
    uv_m: Floats  # (n, 3, 2)
    layers: NDArray[np.int32]  # (n,)


def build_mesh(component: Component, cracks: Sequence[Crack] = ()) -> Mesh:
    """Subtracts in the plane of the face, which needs no 3D boolean and cannot erase the slab."""
    slab, openings = shapely.box(0, 0, *component.size_m), component.openings()
    front = component.face().difference(shapely.union_all([crack.outline for crack in cracks]))
    parts = [
        (Layer.SKIN, _sheet(front, 0)),
        (Layer.SKIN, _sheet(slab, component.thickness_m)),
        (Layer.SKIN, _walls(slab, component.thickness_m)),
        (Layer.SKIN, _walls(openings, _REVEAL_M)),
        (Layer.GLASS, _sheet(openings, _REVEAL_M)),
    ]
    for crack in cracks:
        parts += [(Layer.FRACTURE, side(crack.outline, crack.depth_mm / 1000)) for side in (_walls, _sheet)]
    local = np.concatenate([triangles for _, triangles in parts])
    layers = np.concatenate([np.full(len(triangles), layer, np.int32) for layer, triangles in parts])
    return Mesh(component.to_world(local), _unfolded(local), layers)


def _sheet(region: BaseGeometry, depth_m: float) -> Floats:
    corners = shapely.get_coordinates(shapely.constrained_delaunay_triangles(region)).reshape(-1, 4, 2)
    return np.asarray(np.insert(corners[:, :3], 2, -depth_m, axis=2))


def _walls(region: BaseGeometry, depth_m: float) -> Floats:
    strips = [np.empty((0, 3, 3))]
    for ring in shapely.get_rings(shapely.get_parts(region)):
        top = np.insert(shapely.get_coordinates(ring), 2, 0, axis=1)
        bottom = top - [0, 0, depth_m]
        strips.append(np.stack([top[:-1], top[1:], bottom[1:]], axis=1))
        strips.append(np.stack([top[:-1], bottom[1:], bottom[:-1]], axis=1))
    return np.concatenate(strips)


def _unfolded(local: Floats) -> Floats:
    """Texture coordinates that carry on round each edge, so that side walls are not smeared."""
    normals = np.abs(np.cross(local[:, 1] - local[:, 0], local[:, 2] - local[:, 0]))
    sideways = (normals[:, 0] > normals[:, 1])[:, None, None]
    return np.asarray(local[..., :2] + local[..., 2:] * np.where(sideways, [1, 0], [0, 1]))
