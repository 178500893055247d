"""Array types, and the vector arithmetic that numpy lacks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Array = NDArray[Any]
UP = np.array([0.0, 0.0, 1.0])


def unit(vectors: ArrayLike) -> Floats:
    """Along the last axis. A zero vector stays zero."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-30))


def signed_areas(triangles: Floats) -> Floats:
    """Of (n, 3, 2) corners; positive if they run anticlockwise."""
    one, other = (triangles[:, 1] - triangles[:, 0]).T, (triangles[:, 2] - triangles[:, 0]).T
    return np.asarray((one[0] * other[1] - one[1] * other[0]) / 2)


def face_axes(normal: ArrayLike) -> Floats:
    """Rows: rightwards, up and out of a surface. On a floor, rightwards is x."""
    out = unit(normal)
    right = unit(np.cross(UP if abs(out[2]) < 0.9 else [0, 1, 0], out))
    return np.array([right, np.cross(out, right), out])


def spiral(count: int) -> Floats:
    """(count, 2) points spread evenly over the unit square, no two in one row or column."""
    index = np.arange(count) + 0.5
    return np.column_stack([index / count, index * 0.6180339887 % 1])


def sphere(count: int) -> Floats:
    """(count, 3) directions spread evenly over the sphere."""
    along, turn = spiral(count).T
    height, angle = 2 * along - 1, 2 * np.pi * turn
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
