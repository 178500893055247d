"""Ray casting, with Embree."""

import numpy as np
from embreex import mesh_construction, rtcore_scene

from generator.arrays import Flags, Floats, Ints, spiral, unit

_SKY_RAYS = 32


class Rays:
    def __init__(self, triangles: Floats) -> None:
        self._scene = rtcore_scene.EmbreeScene(robust=True)
        if len(triangles):
            mesh_construction.TriangleMesh(self._scene, np.ascontiguousarray(triangles, np.float32))

    def faces(self, origins: Floats, directions: Floats) -> Ints:
        """The first face that each ray meets, or -1. The arguments broadcast to (..., 3)."""
        shape, rays = _flat(origins, directions)
        return np.asarray(self._scene.run(*rays)).reshape(shape)

    def cast(self, origins: Floats, directions: Floats) -> tuple[Ints, Floats]:
        """The faces, and how many times its direction each ray went: infinite for a miss."""
        shape, rays = _flat(origins, directions)
        hits = self._scene.run(*rays, output=1)
        reach = np.where(hits["primID"] < 0, np.inf, hits["tfar"].astype(float))
        return hits["primID"].reshape(shape), reach.reshape(shape)

    def spots(self, origins: Floats, directions: Floats) -> tuple[Ints, Floats]:
        """The faces that (n, 3) rays meet, and the (n, 3) weights of their corners there."""
        hits = self._scene.run(*_flat(origins, directions)[1], output=1)
        weights = np.column_stack([1 - hits["u"] - hits["v"], hits["u"], hits["v"]])
        return hits["primID"], np.where(hits["primID"][:, None] < 0, 0, weights)

    def sees(self, eye: Floats, points: Floats, slack_m: float) -> Flags:
        distances = np.linalg.norm(points - eye, axis=-1)
        return np.asarray(self.cast(eye, unit(points - eye))[1] > distances - slack_m)

    def openness(self, points: Floats, normals: Floats, lift_m: float) -> Floats:
        """The share of an even sky's light that reaches each of (n, 3) points."""
        area, turn = spiral(_SKY_RAYS).T
        radius, angle = np.sqrt(area), 2 * np.pi * turn
        fan = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), np.sqrt(1 - area)])
        right = unit(np.cross([0.01, 0.02, 1], normals))
        directions = fan @ np.stack([right, np.cross(normals, right), normals], axis=1)
        return np.asarray((self.faces((points + lift_m * normals)[:, None], directions) < 0).mean(axis=1))


def _flat(origins: Floats, directions: Floats) -> tuple[tuple[int, ...], list[Floats]]:
    both = np.broadcast_arrays(origins, directions)
    return both[0].shape[:-1], [np.array(each, np.float32, order="C").reshape(-1, 3) for each in both]
