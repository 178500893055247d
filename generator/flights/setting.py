"""The set of one flight: the part of the scene that it sees, with its cracks cut and its clutter added."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import shapely

from generator.arrays import Flags, Floats, Ints, spiral
from generator.damage import clutter
from generator.damage.cut import Cut, cut_into, traced
from generator.flights.camera import Camera
from generator.flights.flight import Flight
from generator.flights.view import view
from generator.mesh import TEXTURES, Layer, Mesh, extents
from generator.rays import Rays

SUBPIXELS = spiral(8)
_SAME_SURFACE_M = 0.002
CLUTTER, NOTHING = 0, -1  # what a ray meets, if not the crack with a number from 1


@dataclass(frozen=True)
class Subject:
    """A crack that may be labelled."""

    name: str
    drawn: dict[str, float]
    existing: bool = False


@dataclass(frozen=True)
class Coverage:
    """The pixels that hold fine detail, and what the rays through each one's subpixels meet."""

    pixels: Ints  # (n, 2): column and row
    met: Ints  # (n, len(SUBPIXELS))


@dataclass(frozen=True)
class Setting:
    mesh: Mesh
    subjects: list[Subject]
    details: Floats  # (n, 3, 3): what the cuts took out of the surface, and cables
    owners: Ints  # (n,): each detail's subject, counted from 1, or CLUTTER
    clutter: list[str]
    uncut: Rays

    @cached_property
    def _detail_rays(self) -> Rays:
        return Rays(self.details)

    def coverage(self, camera: Camera) -> Coverage:
        rows, columns = np.nonzero(self._near_details(camera))
        pixels = np.column_stack([columns, rows])
        directions = camera.directions(pixels[:, None] + SUBPIXELS)
        faces, reach = self._detail_rays.cast(camera.position, directions)
        hit, met = faces >= 0, np.full(faces.shape, NOTHING)
        hidden = self.uncut.cast(camera.position, directions[hit])[1] < reach[hit] - _SAME_SURFACE_M
        met[hit] = np.where(hidden, NOTHING, self.owners[faces[hit]])
        detailed = (met != NOTHING).any(axis=1)
        return Coverage(pixels[detailed], met[detailed])

    def _near_details(self, camera: Camera) -> Flags:
        flat = camera.project(self.details)
        flat = flat[(flat.max(axis=1) > 0).all(axis=1) & (flat.min(axis=1) < camera.lens.size).all(axis=1)]
        canvas = np.zeros((camera.lens.height_px, camera.lens.width_px), np.uint8)
        for triangle in np.floor(flat.clip(-3e4, 3e4)).astype(np.int32):
            cv2.fillConvexPoly(canvas, triangle, (1,))
        return np.asarray(cv2.dilate(canvas, np.ones((3, 3), np.uint8)) > 0)


def draw_clutter(flight: Flight, rng: np.random.Generator) -> dict[str, Mesh | Cut]:
    chart, near, camera = flight.subjects[0], flight.marks[0].point, flight.cameras[0]
    view_m = camera.lens.footprint_m(camera.distance_m)
    wanted = rng.random(3) < flight.drawn["clutter"]
    added: dict[str, Mesh | Cut] = {}
    if wanted[0]:
        added["cable"] = clutter.cable(chart, near, view_m, rng)
    if wanted[1] and flight.surface != "masonry":
        added["joint"] = clutter.joint(chart, near, view_m, rng)
    if wanted[2] and flight.sun_share:
        added["twigs"] = clutter.twigs(near, flight.light.to_sun, view_m, rng)
    return added


def build_setting(flight: Flight, added: dict[str, Mesh | Cut], whole: bool = False) -> Setting:
    mesh, uncut = view(flight.model, flight.cameras, flight.light.to_sun if flight.light.sun else None, whole)
    subjects = [Subject(crack.name, crack.drawn) for crack in flight.cracks]
    details: list[tuple[Floats, int]] = [(np.empty((0, 3, 3)), CLUTTER)]
    for name, charts in flight.model.existing_charts.items():
        thickness_mm = flight.model.scene.existing_cracks[name].thickness_mm
        subjects.append(Subject(name, {"thickness_mm": thickness_mm}, existing=True))
        pictured = np.flatnonzero(mesh.textures >= len(TEXTURES))  # a swapped texture covers the crack
        for chart in charts:
            outline = shapely.LineString(chart.line).buffer(thickness_mm / 2000, 2)
            details.append((traced(mesh, pictured, chart, outline) + 0.001 * chart.axes[2], len(subjects)))
    cuts = [(cut, number) for number, crack in enumerate(flight.cracks, 1) for cut in crack.cuts]
    cuts += [(each, CLUTTER) for each in added.values() if isinstance(each, Cut)]
    near = _near(mesh, [cut for cut, _ in cuts])  # so that no cut copies the rest
    rest, mesh = mesh[~near], mesh[near]
    for cut, owner in sorted(cuts, key=lambda each: not each[0].bares_inner_layer):
        mesh, lid = cut_into(mesh, cut)
        details.append((lid, owner))
    extras = [each for each in added.values() if isinstance(each, Mesh)]
    details += [(each.triangles[each.layers == Layer.SKIN], CLUTTER) for each in extras]
    owners = np.concatenate([np.full(len(triangles), owner) for triangles, owner in details])
    triangles = np.concatenate([triangles for triangles, _ in details])
    return Setting(Mesh.joined([rest, mesh, *extras]), subjects, triangles, owners, list(added), uncut)


def _near(mesh: Mesh, cuts: list[Cut]) -> Flags:
    low, high = (np.ascontiguousarray(each.T) for each in extents(mesh.triangles))
    near = np.zeros(len(mesh), bool)
    for cut in cuts:
        corners = cut.chart.to_world(shapely.get_coordinates(cut.outline.envelope))
        start, stop = corners.min(axis=0) - cut.chart.reach_m, corners.max(axis=0) + cut.chart.reach_m
        near |= ((high > start[:, None]) & (low < stop[:, None])).all(axis=0)
    return near
