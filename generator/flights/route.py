"""Chooses what a flight photographs, and finds cameras that can see it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from generator.arrays import Floats
from generator.damage.state import Damage
from generator.errors import RequestError
from generator.flights.camera import Camera, Lens
from generator.flights.paths import AIMED, Mark, Pilot, along_waypoints
from generator.parameters import Distribution, Surface
from generator.scenes.charts import Chart
from generator.scenes.model import Model
from generator.scenes.scene import FlightPlan

_TRIES = 60
_STAND_BACK_M = 4  # undamaged frames also take in windows and edges, which detectors mistake for cracks


class NoClearView(RequestError):
    """In this damage state. Another may have one."""


@dataclass(frozen=True)
class Route:
    model: Model
    damage: Damage
    growths: dict[str, float]
    surface: Surface
    lens: Lens
    rng: np.random.Generator

    def fly(
        self, plan: FlightPlan, count: int, shared: Distribution
    ) -> tuple[list[Camera], list[Chart], list[Mark]]:
        """Cameras with a clear view. If undamaged, they also keep off the cracks that a scan already has."""
        names = list(self.growths or self.model.scene.lines_on(self.surface))
        for _ in range(_TRIES):
            distance_m = self.rng.uniform(*shared.distance_m)
            if not self.growths:
                distance_m += self.rng.random() ** 2 * min(3 * distance_m, _STAND_BACK_M)
            if plan.kind == "waypoints":
                shares = np.sort((self.rng.random() + np.arange(count) / count) % 1)
                cameras = along_waypoints(self.model, plan.waypoints, self.lens, shares)
                marks = [Mark(each.position - each.distance_m * each.axes[2], each.axes) for each in cameras]
                visited = [self._nearest(names, each.point) for each in marks]
            else:
                visited = self._visits(names, plan.kind, count)
                marks = [self._mark(name) for name in visited]
                if plan.kind != "inspection":
                    marks = marks[:1] * count
                cameras = AIMED[plan.kind](Pilot(self.lens, distance_m, self.rng), marks)
            if plan.kind == "waypoints" or all(map(self._clear, cameras, marks)):
                return cameras, [self.model.chart(name) for name in visited], marks
        near, far = shared.distance_m
        wanted = (
            f"a clear view of a line on {self.surface}" if self.growths else "a clear view without cracks"
        )
        raise NoClearView(
            f"{self.model.scene.name}: no {plan.kind} flight {near:g} to {far:g} m away "
            f"has {wanted}, such as of {names[0]!r}"
        )

    def may_see(self, cameras: Sequence[Camera], name: str) -> bool:
        ends = np.array(self.model.scene.meta_annotations[name].line_m)
        radius_m = float(np.linalg.norm(ends[1] - ends[0])) / 2 + self.damage.stray_m(name)
        near = [each for each in cameras if each.takes_in(ends.mean(axis=0), radius_m)]
        near = [each for each in near if self._faces(each, self.model.chart(name))]
        if not near:
            return False
        chart, crack = self.model.chart(name), self.damage.crack(name)
        points = chart.to_world(np.concatenate([strand.path[::4] for strand in crack.strands]))
        return any(each.takes_in(points, chart.reach_m + 0.1).any() for each in near)

    def _faces(self, camera: Camera, chart: Chart) -> bool:
        return bool(chart.to_chart(camera.position)[2] > 0)

    def _visits(self, names: list[str], kind: str, count: int) -> list[str]:
        """An inspection stays on one component, where one exposure serves."""
        lines, first = self.model.scene.meta_annotations, names[self.rng.integers(len(names))]
        if kind != "inspection":
            return [first] * count
        start = np.array(lines[first].line_m[0])
        own = [name for name in names if lines[name].component == lines[first].component]
        nearest = sorted(own, key=lambda name: float(np.linalg.norm(lines[name].line_m[0] - start)))
        nearest = nearest[: self.rng.integers(1, 4)]  # a neighbour may be out of sight
        return [nearest[index % len(nearest)] for index in range(count)]

    def _nearest(self, names: list[str], point: Floats) -> str:
        lines = self.model.scene.meta_annotations
        return min(names, key=lambda name: float(np.linalg.norm(np.mean(lines[name].line_m, axis=0) - point)))

    def _mark(self, name: str) -> Mark:
        chart = self.model.chart(name)
        path = self.damage.crack(name).path(self.growths[name]) if self.growths else chart.along_line()
        # A crack may wander off its component, such as into a window.
        origins = chart.to_world(path) + chart.reach_m * chart.axes[2]
        faces = self.model.rays.faces(origins, -chart.axes[2])
        on = (faces >= 0) & (self.model.mesh.components[faces] == chart.component)
        path = path[on] if on.any() else path
        return Mark(chart.draped(path[self.rng.integers(len(path), size=1)], self.model.rays)[0], chart.axes)

    def _clear(self, camera: Camera, mark: Mark) -> bool:
        if not self.model.rays.sees(camera.position, mark.point, 0.02 + 0.01 * camera.distance_m):
            return False
        if self.growths:
            return True
        existing = (chart for charts in self.model.existing_charts.values() for chart in charts)
        return not any(
            self._faces(camera, chart)
            and camera.takes_in(chart.to_world(chart.along_line()), chart.reach_m).any()
            for chart in existing
        )
