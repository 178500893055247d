"""One flight: a scene in one damage state and one light, seen from a few cameras."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from generator.damage.state import Damage, Opened
from generator.flights.camera import Camera, Lens
from generator.flights.light import WEATHERS, Light, draw_light
from generator.flights.paths import Mark
from generator.flights.route import NoClearView, Route
from generator.parameters import Surface
from generator.request import Assignment, Request
from generator.scenes.charts import Chart
from generator.scenes.model import Model
from generator.scenes.scene import FlightPlan, Scene
from generator.surfaces.facing import Facing, draw_facing

_STATES = 8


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
    # Shared by the stages of one state.
    states = np.random.default_rng([request.seed, assignment.state, 1]).spawn(_STATES)
    for state in states[:-1]:
        with suppress(NoClearView):  # its only cracks may be hidden, which must not end a night's run
            return _flight(request, assignment, model_of, state, rng)
    return _flight(request, assignment, model_of, states[-1], rng)


def _flight(
    request: Request,
    assignment: Assignment,
    model_of: Callable[[int], Model],
    state: np.random.Generator,
    rng: np.random.Generator,
) -> Flight:
    surface, shared = assignment.surface, request.distributions[assignment.surface]
    model = model_of(_scene(request, surface, state))
    facing = draw_facing(surface, request.photo_textures, state)
    damage = Damage(model, surface, shared, facing, int(state.integers(2**31)))
    growths = damage.growths(assignment.stage / request.settings.stages) if assignment.stage else {}
    if model.scene.distance_m:
        whole = shared.scaled({"distance_m": 1 / request.zoom})  # a scene's distances are for a whole frame
        whole = whole.within({"distance_m": model.scene.distance_m}, surface)
        shared = whole.scaled({"distance_m": request.zoom})
    drawn = shared.draw("flight", rng) | {"weathering": state.uniform(*shared.weathering)}
    plans = request.settings.plans_for(model.scene)
    plan = _weighted(plans, [each.weight for each in plans], rng)
    route = Route(
        model, damage, growths, surface, Lens.of(request.settings.camera, request.size_px, request.zoom), rng
    )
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


def _scene(request: Request, surface: Surface, rng: np.random.Generator) -> int:
    fitting = [index for index, each in enumerate(request.scenes) if each.lines_on(surface)]
    if weights := request.scene_weights.get(surface):
        return _weighted(fitting, [weights[index] for index in fitting], rng)
    return int(rng.choice(fitting))


def _weighted[Choice](
    choices: Sequence[Choice], weights: Sequence[float], rng: np.random.Generator
) -> Choice:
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
