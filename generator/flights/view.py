"""The part of a scene that a flight needs."""

from collections.abc import Sequence

import numpy as np

from generator.arrays import Flags, Floats, face_axes
from generator.flights.camera import Camera
from generator.mesh import Mesh
from generator.rays import Rays
from generator.scenes.model import Model


def view(model: Model, cameras: Sequence[Camera], to_sun: Floats | None, whole: bool) -> tuple[Mesh, Rays]:
    """What the cameras see and what shades it, as finely as they can tell, or else all; and its rays."""
    scan = model.scan
    level = scan.level_for(min(each.pixel_m for each in cameras)) if scan and not whole else 0
    spheres = model.spheres(level)
    chunks = None if whole else np.any([_needed(model, spheres, each, to_sun) for each in cameras], axis=0)
    mesh = model.part(level, chunks)
    return mesh, Rays(mesh.triangles) if scan and level < len(scan.record.faces) - 1 else model.rays


def _needed(model: Model, spheres: Floats, camera: Camera, to_sun: Floats | None) -> Flags:
    centres, radii, directions = spheres[:, :3], spheres[:, 3], camera.directions(camera.grid(16))
    _, reach = model.rays.cast(camera.position, directions)
    # What lies well behind everything in the picture is hidden.
    near = np.linalg.norm(centres - camera.position, axis=1) - radii < 1.5 * reach.max() + 2
    needed = near & camera.takes_in(centres, radii + 0.1)
    if to_sun is not None and (hit := np.isfinite(reach)).any():
        sun_axes = face_axes(to_sun)
        lit, local = (camera.position + reach[hit, None] * directions[hit]) @ sun_axes.T, centres @ sun_axes.T
        margin = (radii + 0.1 * np.ptp(lit, axis=0).max())[:, None]
        needed |= (local > lit.min(axis=0) - margin).all(1) & (local < lit.max(axis=0) + margin)[:, :2].all(1)
    return np.asarray(needed)
