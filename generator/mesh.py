"""Loose triangles. With no shared vertices, a cut needs no topology, so open meshes are as good as closed."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from generator.arrays import Flags, Floats, Ints, unit
from generator.parameters import Surface

Finish = Literal[Surface, "ground", "paint", "glass"]
TEXTURES: tuple[str, ...] = (*get_args(Finish), "cable", "inner")  # a scan's own pictures follow these
BACKGROUND = -1
XYZ, UV, OPENNESS = slice(0, 3), slice(3, 5), 5


class Layer(IntEnum):
    SKIN = 0
    FRACTURE = 1  # inside a crack
    SPALL = 2
    SHADE = 3  # unseen, but for its shadow


@dataclass(frozen=True)
class Mesh:
    """Corners run anticlockwise, seen from outside. `UV` is in metres, except on a scan's own pictures."""

    corners: Floats  # (n, 3, 6): XYZ, UV and OPENNESS, the share of the sky that the corner sees
    textures: Ints  # (n,)
    components: Ints  # (n,), an index into the scene's components, or BACKGROUND
    layers: Ints  # (n,)

    @classmethod
    def of(
        cls,
        corners: Floats,
        texture: ArrayLike,
        component: ArrayLike = BACKGROUND,
        layer: ArrayLike = Layer.SKIN,
    ) -> Self:
        """Takes one value or one per face, and fills with 1 what the corners lack."""
        whole = np.ones((len(corners), 3, 6), corners.dtype)
        whole[..., : corners.shape[-1]] = corners
        tags = (np.broadcast_to(each, len(whole)).astype(np.int32) for each in (texture, component, layer))
        return cls(whole, *tags)

    @classmethod
    def joined(cls, parts: Sequence["Mesh"]) -> Self:
        return cls(
            *(np.concatenate(arrays) for arrays in zip(*(part._arrays for part in parts), strict=True))
        )

    def __len__(self) -> int:
        return len(self.corners)

    def __getitem__(self, faces: Ints | Flags) -> "Mesh":
        return Mesh(self.corners[faces], self.textures[faces], self.components[faces], self.layers[faces])

    @property
    def _arrays(self) -> tuple[Floats, Ints, Ints, Ints]:
        return self.corners, self.textures, self.components, self.layers

    @property
    def triangles(self) -> Floats:
        return self.corners[..., XYZ]

    @cached_property
    def normals(self) -> Floats:
        return unit(area_vectors(self.triangles))


def area_vectors(triangles: Floats) -> Floats:
    """(n, 3) normals, as long as their triangles are large."""
    return np.asarray(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2)


def extents(triangles: Floats) -> tuple[Floats, Floats]:
    """Each triangle's least and greatest coordinates. numpy's `min` is slow over so short an axis."""
    first, second, third = triangles.swapaxes(0, 1)
    return np.minimum(np.minimum(first, second), third), np.maximum(np.maximum(first, second), third)


def strip(starts: Floats, ends: Floats, offset: Floats) -> Floats:
    """Two triangles from each edge to its shifted copy. They face the right of the edge, seen from above."""
    return np.concatenate(
        [np.stack([starts, ends + offset, ends], 1), np.stack([starts, starts + offset, ends + offset], 1)]
    )


def unfolded(points: Floats, normals: Floats, axes: Floats) -> Floats:
    """Texture coordinates in metres for (n, k, 3) points: square to `axes`, and carried on round edges."""
    local, leaning = points @ axes.T, np.abs(normals @ axes.T) * [1, 1, 1.5]  # a rough front stays a front
    return np.asarray(local[..., :2] + local[..., 2:] * np.eye(3)[leaning.argmax(1), None, :2])
