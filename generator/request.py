"""What a batch should hold, and its division into flights."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat

from generator.errors import RequestError
from generator.flights.camera import CameraName
from generator.parameters import Distributions, Surface, shares
from generator.scenes.scene import AnyCase, FlightKind, FlightPlan, Record, Scene, Weather
from generator.surfaces.photos import PhotoTexture

MOST_FRAMES = 1_000_000
LARGEST_PX = 4096
_FRAMES_PER_FLIGHT = 4  # they share the cost of a texture and a cut
OneOrMore = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)


class Settings(Record):
    """How a batch is flown and rendered. docs/configuration.md describes each."""

    quality: Literal["fast", "high"] = "fast"
    camera: Annotated[CameraName, AnyCase] = "square"
    flights: Annotated[tuple[Annotated[FlightKind, AnyCase], ...], OneOrMore] = ()
    weathers: Annotated[tuple[Annotated[Weather, AnyCase], ...], OneOrMore] = ()
    stages: int = Field(1, ge=1, le=20)
    undamaged_share: float = Field(0.12, ge=0, le=1)

    def plans_for(self, scene: Scene) -> list[FlightPlan]:
        """The scene's own flights; of the chosen kinds alone, if any are."""
        plans = [each for each in scene.flights if each.kind in self.flights or not self.flights]
        lacking = [kind for kind in self.flights if kind not in [each.kind for each in plans]]
        if "waypoints" in lacking:
            raise RequestError(f"{scene.name}: has no waypoints to fly; add them under `flights`")
        return plans + [FlightPlan(kind=kind) for kind in lacking]


class Request(Record):
    scenes: tuple[Scene, ...]
    distributions: Distributions
    count: int = Field(ge=1, le=MOST_FRAMES)
    size_px: int = Field(ge=32, le=LARGEST_PX)
    seed: int = Field(ge=0)
    zoom: float = Field(1, ge=1)  # above 1, a frame is a square tile of the camera's picture
    settings: Settings = Settings()
    photo_textures: tuple[PhotoTexture, ...] = ()
    scene_weights: dict[Surface, tuple[PositiveFloat, ...]] = Field(default_factory=dict)  # equal if lacking


@dataclass(frozen=True)
class Assignment:
    """The frames of one flight."""

    surface: Surface
    state: int  # flights with one state show the same cracks, at their own stages
    stage: int  # 0 for no damage
    frames: tuple[int, ...]


def renderable(scenes: tuple[Scene, ...], distributions: Distributions) -> Distributions:
    """The distributions of the surfaces that these scenes can crack."""
    usable = {
        name: each for name, each in distributions.items() if any(scene.lines_on(name) for scene in scenes)
    }
    if not any(each.weight for each in usable.values()):
        wanted = ", ".join(surface for surface, each in distributions.items() if each.weight)
        names = ", ".join(scene.name for scene in scenes)
        raise RequestError(
            f"{names}: no meta-annotation on {wanted}" if wanted else "every surface has weight 0"
        )
    return usable


def assign(request: Request) -> list[Assignment]:
    """Divides the frames by rounding, not by chance, so that each share is met to within one frame."""
    by_surface, settings = shares(renderable(request.scenes, request.distributions)), request.settings
    ends = np.round(np.cumsum([0, *by_surface.values()]) * request.count).astype(int)
    undamaged = np.diff(np.floor(np.arange(request.count + 1) * settings.undamaged_share + 0.5)) > 0
    flights: list[Assignment] = []
    for surface, first, last in zip(by_surface, ends[:-1], ends[1:], strict=True):
        for damaged in (True, False):
            frames = [frame for frame in range(first, last) if undamaged[frame] != damaged]
            for number, start in enumerate(range(0, len(frames), _FRAMES_PER_FLIGHT)):
                earlier = number % settings.stages if damaged else 0
                own = tuple(frames[start : start + _FRAMES_PER_FLIGHT])
                flights.append(Assignment(surface, len(flights) - earlier, earlier + damaged, own))
    return flights
