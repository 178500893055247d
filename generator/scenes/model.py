"""A scene's geometry, ready for planning flights."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely

from generator.arrays import Flags, Floats, face_axes, unit
from generator.errors import RequestError
from generator.mesh import BACKGROUND, OPENNESS, TEXTURES, UV, Mesh, area_vectors, unfolded
from generator.rays import Rays
from generator.scans.store import Faces, Scan, bounding_spheres
from generator.scenes.charts import Chart, chart_of, tolerance_m
from generator.scenes.scene import Scene
from generator.scenes.slabs import axes_of, face_of, slab_mesh, to_world

_RIM_M = 0.002  # left uncut, so that a cut never opens the side of a slab


class Model:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.parts = scene, list(scene.components.values())
        self.scan = Scan(scene.scan) if scene.scan else None
        self._charts: dict[str, Chart] = {}
        if self.scan:
            self._selections = [
                self.scan.selection(each.faces) if each.faces else None for each in self.parts
            ]
            self.mesh = self._tagged(self.scan.faces(-1))  # the light mesh
        else:
            slabs = [slab_mesh(each, each.slab, index) for index, each in enumerate(self.parts) if each.slab]
            self.mesh = Mesh.joined(slabs)
        self.rays = Rays(self.mesh.triangles)

    def refusal(self, cause: str) -> RequestError:
        return RequestError(f"{self.scene.name}: {cause}")

    def chart(self, name: str) -> Chart:
        """Of a meta-annotation."""
        if name not in self._charts:
            line = self.scene.meta_annotations[name]
            index = list(self.scene.components).index(line.component) if line.component else None
            ends = np.array(line.line_m)
            chart = self._on_slab(ends, index) or chart_of(ends, self.mesh, self.rays, index)
            if not chart:
                where = repr(line.component) if line.component else "the mesh"
                raise self.refusal(f"the line {name!r} is off {where}, by over {tolerance_m(ends):.2f} m")
            if (
                chart.component == BACKGROUND
                or list(self.scene.components)[chart.component] not in self.scene.crackable
            ):
                raise self.refusal(
                    f"the line {name!r} lies on the background, not on a component that can crack"
                )
            self._charts[name] = self._on_slab(ends, chart.component) or chart
        return self._charts[name]

    @cached_property
    def existing_charts(self) -> dict[str, list[Chart]]:
        """A chart for each segment of each crack that the scan already has."""
        charts: dict[str, list[Chart]] = {}
        whole = replace(self.mesh, components=np.zeros(len(self.mesh), int))
        for name, crack in self.scene.existing_cracks.items():
            for ends in (np.array(pair) for pair in pairwise(crack.path_m) if pair[0] != pair[1]):
                if not (chart := chart_of(ends, whole, self.rays)):
                    raise self.refusal(f"the existing crack {name!r} is off the mesh near {ends[0].tolist()}")
                charts.setdefault(name, []).append(chart)
        return charts

    def has_own_picture(self, component: int) -> bool:
        return bool(self.scan) and not self.parts[component].swap_texture

    def texture_axes(self, component: int) -> Floats:
        slab = self.parts[component].slab
        return axes_of(slab) if slab else self._fronts[component]

    def part(self, level: int = -1, chunks: Flags | None = None) -> Mesh:
        """As it is rendered. A chunk is one face of the slabs, or a run of a scan's faces at this level."""
        if self.scan:
            return self._swapped(self._tagged(self.scan.faces(level, chunks)))
        return self._with_openness(self.mesh if chunks is None else self.mesh[chunks])

    def spheres(self, level: int) -> Floats:
        """(chunks, 4): centres and radii."""
        return self.scan.spheres(level) if self.scan else self._spheres

    def _swapped(self, mesh: Mesh) -> Mesh:
        for index, part in enumerate(self.parts):
            if part.swap_texture:
                own = mesh.components == index
                mesh.textures[own] = TEXTURES.index(part.surface)
                mesh.corners[own, :, UV] = unfolded(
                    mesh.triangles[own], mesh.normals[own], self._fronts[index]
                )
        return mesh

    def openness(self, points: Floats, normals: Floats) -> Floats:
        # Lifted past sills and small steps, whose thin shade would else be smeared over a whole face.
        return self._sky_rays.openness(points, normals, 0.06)

    @cached_property
    def _sky_rays(self) -> Rays:
        # Sky seen through the ground stands in for the light that it would bounce.
        return (
            self.rays
            if self.scan
            else Rays(self.mesh.triangles[self.mesh.textures != TEXTURES.index("ground")])
        )

    @cached_property
    def _spheres(self) -> Floats:
        return bounding_spheres(self.mesh.triangles)

    @cached_property
    def _fronts(self) -> list[Floats]:
        areas = area_vectors(self.mesh.triangles)
        owned = (areas[self.mesh.components == index] for index in range(len(self.parts)))
        return [face_axes(main_direction(each)) for each in owned]

    def _with_openness(self, mesh: Mesh) -> Mesh:
        spots = np.concatenate([mesh.triangles, np.repeat(mesh.normals[:, None], 3, axis=1)], axis=2)
        rounded = np.ascontiguousarray(spots.reshape(-1, 6).round(4) + 0.0)
        _, first, copies = np.unique(rounded.view("V48"), return_index=True, return_inverse=True)
        corners = mesh.corners.copy()
        corners[..., OPENNESS] = self.openness(rounded[first, :3], rounded[first, 3:])[copies].reshape(-1, 3)
        return replace(mesh, corners=corners)

    def _tagged(self, faces: Faces) -> Mesh:
        """Of components that overlap, the later one wins."""
        assert self.scan
        components = np.full(len(faces.corners), BACKGROUND)
        centres = faces.corners[..., :3].mean(axis=1)
        for index, (part, selection) in enumerate(zip(self.parts, self._selections, strict=True)):
            own = np.ones(len(centres), bool) if selection is None else selection[faces.parents]
            if part.object is not None:
                own &= faces.objects == self.scan.object_index(part.object)
            if part.box_m:
                own &= ((centres >= np.min(part.box_m, 0)) & (centres <= np.max(part.box_m, 0))).all(axis=1)
            components[own] = index
        return Mesh.of(faces.corners, faces.pictures + len(TEXTURES), components)

    def _on_slab(self, ends: Floats, component: int | None) -> Chart | None:
        """The exact chart of a line on the face of a slab."""
        if component is None or not (slab := self.parts[component].slab):
            return None
        axes = axes_of(slab)
        local, face = (ends - slab.origin_m) @ axes.T, face_of(slab)
        if (
            np.abs(local[:, 2]).max() > 0.1
            or not shapely.dwithin(face, shapely.points(local[:, :2]), 0.02).all()
        ):
            return None
        middle = local[:, :2].mean(axis=0)
        region = shapely.transform(face.buffer(-_RIM_M, join_style="mitre"), lambda points: points - middle)
        return Chart(to_world(slab, middle), axes, local[:, :2] - middle, component, 0.06, region)


def main_direction(areas: Floats) -> Floats:
    """The way that most of these (n, 3) area vectors face."""
    normals = unit(areas)
    tried = normals[:: len(normals) // 200 + 1]
    agreeing = tried @ normals.T > 0.9
    return unit(areas[agreeing[(agreeing @ np.linalg.norm(areas, axis=1)).argmax()]].sum(axis=0))
