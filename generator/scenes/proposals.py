"""Proposes meta-annotations on any mesh: finds its faces and openings, and applies the structural rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy import ndimage

from generator.arrays import Flags, Floats, face_axes, unit
from generator.mesh import TEXTURES, UV, area_vectors
from generator.parameters import PARAMETERS, built_in_distributions
from generator.scenes.charts import chart_of, tolerance_m
from generator.scenes.model import Model, main_direction
from generator.scenes.rules import STAGES, rule_lines, shortened
from generator.scenes.scene import Group, MetaAnnotation, Ranges, Rectangle, Scene

_CELLS = 500
_LEAST_SHARE = 0.08  # of a component's area, for a direction to count as one of its faces
_WIDEST_OPENING_M = 3.5
_RECESS_M = 0.08


@dataclass(frozen=True)
class _Elevation:
    """A component seen square-on from one direction, as a grid."""

    axes: Floats
    low: Floats  # (2,), the middle of cell 0, 0
    cell_m: float
    heights: Floats  # (columns, rows), towards the viewer; NaN off the component
    facing: Flags  # where the surface is square to the view
    colours: Floats  # (columns, rows, 3)

    def rectangle(self, cells: tuple[slice, slice]) -> Rectangle:
        (left, right), (bottom, top) = self.low[:, None] + self.cell_m * (
            np.array([[each.start, each.stop] for each in cells]) - 0.5
        )
        return left, bottom, right, top

    def on_surface(self, ends: Floats, solid: Flags) -> Floats | None:
        """The (2, 3) ends of a line, if it runs along solid and even surface."""
        cells = np.round((np.linspace(ends[0], ends[1], 20) - self.low) / self.cell_m).astype(int)
        if (cells < 0).any() or (cells >= solid.shape).any() or solid[*cells.T].mean() < 0.85:
            return None
        heights = self.heights[*cells.T]
        if np.isnan(heights[2:-2]).any():
            return None
        chord = np.polyval(np.polyfit(range(2, 18), heights[2:-2], 1), range(20))
        even = np.nanmax(np.abs(heights - chord)) < 0.8 * tolerance_m(ends)
        return np.column_stack([ends, chord[[0, -1]]]) @ self.axes if even else None


def with_proposals(scene: Scene) -> tuple[Scene, int]:
    """Adds lines, and says how many. No line is changed, and none is put where one already is."""
    model, lines, groups = Model(scene), dict(scene.meta_annotations), dict(scene.groups)
    taken = np.reshape([each.line_m for each in lines.values()], (-1, 2, 3))
    for index, component in enumerate(scene.components):
        for group, ends in _lines(model, index) if component in scene.crackable else ():
            repeats = (np.linalg.norm(taken - ends, axis=2).max(axis=1) < 0.15).any()
            if not repeats and chart_of(ends, model.mesh, model.rays, index):
                name = next(name for number in count(1) if (name := f"{group} {number}") not in lines)
                lines[name] = MetaAnnotation(line_m=ends.tolist(), component=component, group=group)
                groups.setdefault(group, Group(stage=STAGES[group], ranges=_visible_ranges(scene)))
                taken = np.concatenate([taken, ends[None]])
    return scene.changed(meta_annotations=lines, groups=groups), len(lines) - len(scene.meta_annotations)


def _visible_ranges(scene: Scene) -> Ranges:
    """A scan that must be seen from afar needs cracks that show from there."""
    usual = built_in_distributions()["concrete"]
    farther = (scene.distance_m or usual.distance_m)[0] / usual.distance_m[1]
    if farther <= 1:
        return {}
    spans = {
        "roughness_low_mm": (3, 10),
        "roughness_high_mm": (0.6, 1.5),
        "thickness_mm": (4, 10),
        "depth_mm": (10, 24),
    }
    few_and_long = {
        "probability": (0.04, 0.2),
        "length_pct": (70, 100),
        "map_pattern": (0, 0),
    }  # many are in one frame
    return few_and_long | {
        name: np.clip(np.multiply(span, farther).round(), 1, PARAMETERS[name].high).tolist()
        for name, span in spans.items()
    }


def _lines(model: Model, component: int) -> Iterator[tuple[str, Floats]]:
    for direction in _directions(area_vectors(model.mesh.triangles[model.mesh.components == component])):
        view, level = _elevation(model, component, direction), bool(direction[2] > 0.8)
        holes, openings = (np.zeros_like(view.facing), []) if level else _openings(view)
        solid = view.facing & ~holes
        panels, _ = ndimage.label(~np.isnan(view.heights))
        for face in map(view.rectangle, ndimage.find_objects(panels)):
            if min(face[2] - face[0], face[3] - face[1]) < 0.25:
                continue
            inside = [
                each for each in openings if face[0] <= each[0] < face[2] and face[1] <= each[1] < face[3]
            ]
            for group, line in rule_lines(face, inside, level):
                fitting = (view.on_surface(each, solid) for each in shortened(line))
                if (ends := next((each for each in fitting if each is not None), None)) is not None:
                    yield group, ends.round(3)


def _directions(areas: Floats) -> Iterator[Floats]:
    """The ways that large parts of a component face, but for downwards."""
    least = _LEAST_SHARE * np.linalg.norm(areas, axis=1).sum()
    while len(areas):
        direction = main_direction(areas)
        own = unit(areas) @ direction > 0.7
        if np.linalg.norm(areas[own], axis=1).sum() <= least:
            return
        if direction[2] > -0.5:
            yield direction
        areas = areas[~own]


def _elevation(model: Model, component: int, direction: Floats) -> _Elevation:
    mesh, axes = model.mesh, face_axes(direction)
    local = mesh.triangles[mesh.components == component].reshape(-1, 3) @ axes.T
    low, high = local.min(axis=0), local.max(axis=0)
    cell_m = max(0.03, (high - low)[:2].max() / _CELLS)
    across, up = (np.arange(low[axis] + cell_m / 2, high[axis] + cell_m, cell_m) for axis in range(2))
    origins = np.stack(np.meshgrid(across, up, [high[2] + 0.5], indexing="ij"), axis=-1).reshape(-1, 3) @ axes
    faces, weights = model.rays.spots(origins, -direction)
    corners = np.einsum("nk,nkc->nc", weights, mesh.corners[faces])
    own = (faces >= 0) & (mesh.components[faces] == component) & (mesh.normals[faces] @ direction > 0)
    colours: Floats = np.ones((len(faces), 3))
    shape = len(across), len(up)
    if model.scan:
        colours = model.scan.colours(mesh.textures[faces] - len(TEXTURES), corners[:, UV])
    heights = np.where(own, corners[:, :3] @ direction, np.nan).reshape(shape)
    facing = (own & (mesh.normals[faces] @ direction > 0.7)).reshape(shape)
    return _Elevation(axes, np.array([across[0], up[0]]), cell_m, heights, facing, colours.reshape(*shape, 3))


def _panes(view: _Elevation, span: int) -> Flags:
    """Glass is much darker than the wall on both sides of it, or mirrors the sky and is bluer."""
    window = max(1, round(0.3 / view.cell_m))
    red, green, blue = (
        ndimage.uniform_filter(each, window) + 0.005 for each in np.moveaxis(view.colours, 2, 0)
    )
    wall = ndimage.minimum_filter(~np.isnan(view.heights), window)  # colours off the component mean nothing
    dark, bluish = (
        each / np.maximum(each, ndimage.grey_closing(each * wall, (span, 1)))
        for each in (red + green + blue, red / blue)
    )
    return np.asarray(((dark < 0.35) | (bluish < 0.6)) & ~np.isnan(view.heights))


def _openings(view: _Elevation) -> tuple[Flags, list[Rectangle]]:
    """Windows and doors: boxlike holes, recesses or panes, with wall on both sides."""
    span = round(_WIDEST_OPENING_M / view.cell_m) + 1
    sunk = np.nan_to_num(view.heights, nan=float(np.nanmin(view.heights, initial=0)) - 1)
    recessed = ndimage.grey_closing(sunk, (span, 1), mode="constant", cval=sunk.min()) - sunk > _RECESS_M
    speck = np.ones((max(1, round(0.3 / view.cell_m)),) * 2, bool)
    holes, openings = np.zeros(sunk.shape, bool), []
    # Panes first: on a rich facade, a whole bay between two pilasters is a recess.
    for found in (panes := _panes(view, span), recessed):
        labels, _ = ndimage.label(ndimage.binary_opening(ndimage.binary_closing(found, speck) | found, speck))
        for number, cells in enumerate(ndimage.find_objects(labels), start=1):
            left, bottom, right, top = view.rectangle(cells)
            boxlike = (labels[cells] == number).mean() > 0.6
            if (
                boxlike
                and 0.4 < right - left < _WIDEST_OPENING_M
                and 0.4 < top - bottom < 6
                and not holes[cells].any()
            ):
                holes[cells] = True
                openings.append((left, bottom, right, top))
    return holes | ndimage.binary_opening(panes, speck), openings
