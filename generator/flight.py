"""One flight: a component in one damage state and one light, seen from a few cameras."""

from dataclasses import dataclass

import numpy as np

from generator.arrays import Floats
from generator.camera import Camera, draw_camera
from generator.cracks import Crack, draw_cracks
from generator.parameters import draw
from generator.request import Assignment, Request, sites
from generator.scene import Component, Scene
from generator.textures import Texture, draw_texture

_STAND_BACK = 4  # undamaged frames also take in windows and edges, which detectors mistake for cracks


@dataclass(frozen=True)
class Light:
    to_sun: Floats  # (3,), a unit vector
    sun: float  # irradiance
    sky: float  # radiance


@dataclass(frozen=True)
class Flight:
    scene: Scene
    component: Component
    texture: Texture
    cracks: list[Crack]
    light: Light
    cameras: list[Camera]


def draw_flight(request: Request, assignment: Assignment, rng: np.random.Generator) -> Flight:
    distribution = request.distributions[assignment.surface]
    candidates = sites(request.scenes, assignment.surface)
    scene, component = candidates[rng.integers(len(candidates))]
    texels = 512 if request.size_px <= 160 else 1024 if request.size_px <= 640 else 2048
    texture = draw_texture(assignment.surface, texels, draw(rng, distribution.weathering), rng)
    cracks = draw_cracks(component, distribution, texture.bond, rng) if assignment.damaged else []
    near, far = distribution.distance_m
    if cracks:
        marks = np.concatenate([crack.path for crack in cracks])
    else:
        marks, far = rng.uniform(0.1, 0.9, (64, 2)) * component.size_m, far * _STAND_BACK
    cameras = [
        draw_camera(scene, component, marks, (near, far), request.size_px, rng) for _ in assignment.frames
    ]
    return Flight(scene, component, texture, cracks, _draw_light(component, rng), cameras)


def _draw_light(component: Component, rng: np.random.Generator) -> Light:
    """Sun or cloud, exposed for the face as a camera would."""
    elevation, azimuth = np.radians(rng.uniform(15, 70)), rng.uniform(0, 2 * np.pi)
    to_sun = np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]) * np.cos(elevation)
    sun_to_sky = rng.uniform(3, 14) if rng.random() < 0.7 else 0.0
    on_face = 1 + sun_to_sky * max(float(to_sun @ component.axes[2]), 0) / np.pi
    sky = rng.uniform(0.55, 1.25) / on_face
    return Light(to_sun, sky * sun_to_sky, sky)
