"""What a batch should hold, and its division into flights."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from generator.errors import RequestError
from generator.parameters import Distributions, Surface, shares
from generator.scene import Component, Scene

MOST_FRAMES = 1_000_000
LARGEST_PX = 4096
_FRAMES_PER_FLIGHT = 4  # they share the cost of a texture and a cut


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    scenes: tuple[Scene, ...]
    distributions: Distributions
    count: int = Field(ge=1, le=MOST_FRAMES)
    size_px: int = Field(ge=32, le=LARGEST_PX)
    seed: int = Field(ge=0)
    samples: int = Field(4, ge=1)
    undamaged_share: float = Field(0.12, ge=0, le=1)


@dataclass(frozen=True)
class Assignment:
    """The frames of one flight."""

    surface: Surface
    damaged: bool
    frames: tuple[int, ...]


def sites(scenes: tuple[Scene, ...], surface: Surface) -> list[tuple[Scene, Component]]:
    """The components of this surface that can crack."""
    return [
        (scene, component)
        for scene in scenes
        for component in scene.components
        if component.surface == surface and component.meta_annotations
    ]


def renderable(scenes: tuple[Scene, ...], distributions: Distributions) -> Distributions:
    """The distributions of the surfaces that these scenes can crack."""
    usable = {surface: each for surface, each in distributions.items() if sites(scenes, surface)}
    if not any(each.weight for each in usable.values()):
        wanted = ", ".join(surface for surface, each in distributions.items() if each.weight)
        raise RequestError(
            f"the scenes have no meta-annotation on {wanted}" if wanted else "every surface has weight 0"
        )
    return usable


def assign(request: Request) -> list[Assignment]:
    """Divides the frames by rounding, not by chance, so that each share is met to within one frame."""
    by_surface = shares(renderable(request.scenes, request.distributions))
    ends = np.round(np.cumsum([0, *by_surface.values()]) * request.count).astype(int)
    undamaged = np.diff(np.floor(np.arange(request.count + 1) * request.undamaged_share + 0.5)) > 0
    flights = []
    for surface, first, last in zip(by_surface, ends[:-1], ends[1:], strict=True):
        for damaged in (True, False):
            frames = [frame for frame in range(first, last) if undamaged[frame] != damaged]
            for start in range(0, len(frames), _FRAMES_PER_FLIGHT):
                flights.append(
                    Assignment(surface, damaged, tuple(frames[start : start + _FRAMES_PER_FLIGHT]))
                )
    return flights
