"""Leads a crack along the mortar joints of masonry."""

from collections.abc import Callable
from itertools import product

import cv2
import numpy as np
from skimage.graph import route_through_array

from generator.arrays import Floats
from generator.mesh import TEXTURES, UV, unfolded
from generator.scenes.charts import Chart
from generator.scenes.model import Model
from generator.surfaces.bond import Bond
from generator.surfaces.facing import Facing
from generator.surfaces.mortar import joints_from_colour

# From an even (h, w, 2) grid of chart points to (h, w): 1 in a joint, 0 in a brick.
Joints = Callable[[Floats], Floats]
_CORRIDOR_STEPS = 30
_WEAKEST, _STRONGEST = 2.5, 30  # the cost of crossing a brick, against 1 in mortar


def joints_at(model: Model, chart: Chart, facing: Facing) -> Joints:
    """From the texture's layout or height map; on a scan, from a given brick size or else its colours."""
    if not model.has_own_picture(chart.component):
        axes = model.texture_axes(chart.component)
        return lambda grid: facing.joints(unfolded(chart.to_world(grid), chart.axes[2:], axes))

    def on_scan(grid: Floats) -> Floats:
        seen = joints_from_colour(colours_at(model, chart, grid), float(grid[0, 1, 0] - grid[0, 0, 0]))
        if not (size := model.parts[chart.component].brick_m):
            return seen
        bond, coarse = Bond(*size), (slice(None, None, 2),) * 2
        shifts = [np.multiply(each, size) / 8 for each in product(range(8), repeat=2)]
        return bond.joints(
            grid + max(shifts, key=lambda by: np.sum(bond.joints(grid[coarse] + by) * seen[coarse]))
        )

    return on_scan


def colours_at(model: Model, chart: Chart, grid: Floats) -> Floats:
    """The scan's linear colours under (..., 2) chart points; mid grey where it has a hole."""
    assert model.scan
    origins = chart.to_world(grid.reshape(-1, 2)) + chart.reach_m * chart.axes[2]
    faces, weights = model.rays.spots(origins, -chart.axes[2])
    uv = np.einsum("nk,nkc->nc", weights, model.mesh.corners[faces, :, UV])
    colours = model.scan.colours(model.mesh.textures[faces] - len(TEXTURES), uv)
    colours[faces < 0] = 0.2
    return colours.reshape(*grid.shape[:-1], 3)


def along_joints(guide: Floats, joints: Joints, step_m: float, rng: np.random.Generator) -> Floats:
    """The easiest way from one end of the guide to the other, near it."""
    low = guide.min(axis=0) - _CORRIDOR_STEPS * step_m
    cells = np.round((guide - low) / step_m).astype(np.int32)
    width, height = cells.max(axis=0) + _CORRIDOR_STEPS
    mortar = joints(low + step_m * np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1))
    away = np.ones((height, width), np.uint8)
    cv2.polylines(away, [cells], False, (0,))
    off = cv2.distanceTransform(away, cv2.DIST_L2, 3) / _CORRIDOR_STEPS
    strength = cv2.resize(
        rng.uniform(np.log(_WEAKEST), np.log(_STRONGEST), (height // 12 + 2, width // 12 + 2)),
        (width, height),
    )
    cost = np.where(off > 1, -1, (1 + np.exp(strength) * (1 - mortar)) * (1 + off**2))
    route = np.array(route_through_array(cost, cells[0, ::-1], cells[-1, ::-1])[0])
    # The guide's ends fall anywhere, but a crack starts and stops in mortar if there is some near.
    in_mortar = np.flatnonzero(mortar[*route.T] > 0.5)
    if len(in_mortar) > 8:
        route = route[min(in_mortar[0], len(route) // 6) : max(in_mortar[-1] + 1, len(route) * 5 // 6)]
    return np.asarray(low + step_m * route[:, ::-1]) if len(route) > 4 else guide
