"""One flight: a scene in one damage state and one light, seen from a few cameras."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from generator.arrays import Floats
from generator.damage.state import Damage, Opened
from generator.flights.camera import Camera, Lens
from generator.flights.light import WEATHERS, Light, draw_light
from generator.flights.paths import AIMED, Mark, Pilot, along_waypoints
from generator.parameters import Distribution, Surface
from generator.request import Assignment, Request
from generator.scenes.charts import Chart
from generator.scenes.model import Model
from generator.scenes.scene import FlightPlan, Scene
from generator.surfaces.facing import Facing, draw_facing

_TRIES = 100
_STAND_BACK_M = 4  # undamaged frames also take in windows and edges, which detectors mistake for cracks
_Choice = TypeVar("_Choice")


@dataclass(frozen=True)
class Flight:
    model: Model
    surface: Surface
    kind: str
    stage: int  # 0 if undamaged
    facing: Facing
    cracks: list[Opened]  # those that may be in view
    light: Light
    sun_share: float  # of the light on the first mark
    cameras: list[Camera]
    subjects: list[Chart]  # the place that each camera is sent to
    marks: list[Mark]
    drawn: dict[str, float]


def draw_flight(
    request: Request, assignment: Assignment, model_of: Callable[[int], Model], rng: np.random.Generator
) -> Flight:
    """`model_of` gives the model of the request's scene with this index."""
    surface, shared = assignment.surface, request.distributions[assignment.surface]
    state = np.random.default_rng([request.seed, assignment.state, 1])  # shared by the stages of one state
    model = model_of(
        int(state.choice([i for i, each in enumerate(request.scenes) if each.lines_on(surface)]))
    )
    facing = draw_facing(surface, request.photo_textures, state)
    damage = Damage(model, surface, shared, facing, int(state.integers(2**31)))
    growths = damage.growths(assignment.stage / request.settings.stages) if assignment.stage else {}
    if model.scene.distance_m:
        shared = shared.within({"distance_m": model.scene.distance_m}, surface)
    drawn = shared.draw("flight", rng) | {"weathering": state.uniform(*shared.weathering)}
    plans = request.settings.plans_for(model.scene)
    plan = _weighted(plans, [each.weight for each in plans], rng)
    route = _Route(model, damage, growths, surface, Lens.of(request.settings.camera, request.size_px), rng)
    cameras, subjects, marks = route.fly(plan, len(assignment.frames), shared)
    light, sun_share = _exposed(_light(request, model.scene, plan, rng), model, marks[0])
    cracks = [damage.opened(name, growth) for name, growth in growths.items() if route.may_see(cameras, name)]
    del drawn["distance_m"]  # each camera has its own
    return Flight(
        model,
        surface,
        plan.kind,
        assignment.stage,
        facing,
        cracks,
        light,
        sun_share,
        cameras,
        subjects,
        marks,
        drawn,
    )


@dataclass(frozen=True)
class _Route:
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
        raise self.model.refusal(
            f"no {plan.kind} flight {near:g} to {far:g} m away has {wanted}, such as of {names[0]!r}"
        )

    def may_see(self, cameras: Sequence[Camera], name: str) -> bool:
        ends = np.array(self.model.scene.meta_annotations[name].line_m)
        length_m = float(np.linalg.norm(ends[1] - ends[0]))
        near = [
            each
            for each in cameras
            if each.takes_in(ends.mean(axis=0), 0.5 * length_m + self.damage.stray_m(name))
        ]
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


def _weighted(choices: Sequence[_Choice], weights: Sequence[float], rng: np.random.Generator) -> _Choice:
    return choices[rng.choice(len(choices), p=np.divide(weights, sum(weights)))]


def _light(request: Request, scene: Scene, plan: FlightPlan, rng: np.random.Generator) -> Light:
    time, weathers = plan.time or scene.site.captured, request.settings.weathers
    if not weathers:  # a guessed sun would cross the shadows in a scan's pictures
        weathers = ("overcast", "wet") if scene.scan and not time else tuple(WEATHERS)
    weather = plan.weather or _weighted(weathers, [WEATHERS[each] for each in weathers], rng)
    return draw_light(scene.site, time, weather, bool(scene.scan), rng)


def _exposed(light: Light, model: Model, mark: Mark) -> tuple[Light, float]:
    normal = mark.axes[2]
    around = (
        mark.point
        + 0.05 * normal
        + 0.3 * np.array([[0, 0], [1, 1], [-1, 1], [1, -1], [-1, -1]]) @ mark.axes[:2]
    )
    sunlit = float((model.rays.faces(around, light.to_sun) < 0).any()) * max(float(normal @ light.to_sun), 0)
    light = light.exposed(float(model.openness(around, np.tile(normal, (5, 1))).max()), sunlit)
    return light, light.sun * sunlit / np.pi
