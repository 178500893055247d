"""A square pinhole camera, and where a drone puts it."""

from dataclasses import dataclass

import numpy as np

from generator.arrays import Floats
from generator.errors import RequestError
from generator.parameters import Range, draw
from generator.scene import Component, Scene

FIELD_OF_VIEW_RAD = np.radians(50)
_MOST_TILT_RAD = np.radians(35)
_TRIES = 200


@dataclass(frozen=True)
class Camera:
    position: Floats  # (3,)
    axes: Floats  # rows: right, up and backwards, as in Blender
    size_px: int
    distance_m: float

    @property
    def focal_px(self) -> float:
        return float(self.size_px / 2 / np.tan(FIELD_OF_VIEW_RAD / 2))

    def project(self, points: Floats) -> Floats:
        """(n, 3) points before the camera to (n, 2) pixels from the picture's top left corner."""
        local = (points - self.position) @ self.axes.T
        return np.asarray(local[:, :2] / -local[:, 2:] * [self.focal_px, -self.focal_px] + self.size_px / 2)

    def onto_face(self, pixels: Floats, component: Component) -> Floats:
        """Where the rays through (n, 2) pixels meet the plane of a face, as (n, 3) points."""
        flat = (pixels - self.size_px / 2) / [self.focal_px, -self.focal_px]
        rays = np.insert(flat, 2, -1, axis=1) @ self.axes
        reach = -component.to_face(self.position)[2] / (rays @ component.axes[2])
        return np.asarray(self.position + reach[:, None] * rays)


def look_at(target: Floats, position: Floats, up: Floats, size_px: int) -> Camera:
    distance_m = float(np.linalg.norm(position - target))
    back = (position - target) / distance_m
    right = np.cross(up, back)
    right /= np.linalg.norm(right)
    return Camera(position, np.array([right, np.cross(back, right), back]), size_px, distance_m)


def draw_camera(
    scene: Scene,
    component: Component,
    marks: Floats,
    distance_m: Range,
    size_px: int,
    rng: np.random.Generator,
) -> Camera:
    """A camera with a clear view of one of the (n, 2) marks on the face, somewhere in its frame.

    The tilt is small enough that every ray of the picture meets the plane of the face.
    """
    for _ in range(_TRIES):
        distance, mark = draw(rng, distance_m), marks[rng.integers(len(marks))]
        target = component.to_world(mark + rng.uniform(-0.25, 0.25, 2) * distance)
        tilt, turn = _MOST_TILT_RAD * rng.random(), rng.uniform(0, 2 * np.pi)
        back = np.array([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)])
        position = target + distance * back @ component.axes
        roll = rng.uniform(0, 2 * np.pi) if component.facing == "up" else rng.normal(0, 0.06)
        if not scene.hides(position, component.to_world(mark[None]))[0]:
            return look_at(target, position, [np.sin(roll), np.cos(roll), 0] @ component.axes, size_px)
    raise RequestError(
        f"no camera {distance_m[0]:g} to {distance_m[1]:g} m away has a clear view of {component.name!r}"
    )
