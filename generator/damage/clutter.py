"""What detectors mistake for cracks. None of it is labelled."""

import numpy as np
import shapely

from generator.arrays import Floats, face_axes, unit
from generator.damage.curves import normals, perturbed, resampled
from generator.damage.cut import Cut
from generator.mesh import TEXTURES, Layer, Mesh, strip
from generator.scenes.charts import Chart


def cable(chart: Chart, near: Floats, view_m: float, rng: np.random.Generator) -> Mesh:
    """A slack cable that hangs past `near`, a point of the surface, in a picture `view_m` wide."""
    angle, along = rng.choice([0, 0, np.pi / 2]) + rng.normal(0, 0.25), np.linspace(-3, 3, 120)
    flat = np.outer(along, [np.cos(angle), np.sin(angle)]) + np.outer(along**2, [0, rng.uniform(0.02, 0.15)])
    radius_m = rng.uniform(0.002, 0.005) * max(1, view_m**0.6)
    lift_m = radius_m + rng.uniform(0, 0.05) * view_m
    path = near + view_m * (flat + rng.uniform(-0.25, 0.25, 2)) @ chart.axes[:2] + lift_m * chart.axes[2]
    sideways, turns = normals(flat) @ chart.axes[:2], np.linspace(0, 2 * np.pi, 6)[:, None, None]
    ribs = path + radius_m * (np.cos(turns) * sideways + np.sin(turns) * chart.axes[2])
    a, b, c, d = (
        each.reshape(-1, 3) for each in (ribs[:-1, :-1], ribs[1:, :-1], ribs[1:, 1:], ribs[:-1, 1:])
    )
    return Mesh.of(np.concatenate([np.stack([a, b, c], 1), np.stack([a, c, d], 1)]), TEXTURES.index("cable"))


def joint(chart: Chart, near: Floats, view_m: float, rng: np.random.Generator) -> Cut:
    """A straight, even movement joint."""
    across, up = chart.to_chart(near)[:2] + rng.uniform(-0.3, 0.3, 2) * view_m
    half = np.roll([rng.uniform(0.003, 0.009), 2 * view_m], rng.integers(2))
    return Cut(
        chart,
        shapely.box(across - half[0], up - half[1], across + half[0], up + half[1]),
        rng.uniform(0.003, 0.012),
    )


def twigs(near: Floats, to_sun: Floats, view_m: float, rng: np.random.Generator) -> Mesh:
    """Branches between the sun and `near`, of which only the shadow shows."""
    axes, ribbons = face_axes(to_sun), []
    heading = unit(rng.normal(size=2))
    stems = [(rng.uniform(-0.2, 0.2, 2) - heading, 2 * heading, rng.uniform(0.006, 0.02))]
    for start, reach, width in stems:
        path = perturbed(resampled(np.array([start, start + reach]), 0.03), 25, (12.0,), rng)
        points = near + view_m * (path @ axes[:2] + to_sun)
        sideways = view_m * width * unit(np.array([-reach[1], reach[0]])) @ axes[:2]
        ribbons.append(strip(points[:-1], points[1:], sideways))
        if len(stems) < 6:
            forks = path[rng.integers(len(path), size=3)]
            stems += [(fork, 0.25 * reach + rng.normal(0, 0.25, 2), 0.6 * width) for fork in forks]
    return Mesh.of(np.concatenate(ribbons), TEXTURES.index("cable"), layer=Layer.SHADE)
