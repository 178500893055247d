"""Where a drone puts its camera."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from generator.arrays import UP, Floats, sphere, unit
from generator.flights.camera import Camera, Lens, look_at
from generator.scenes.model import Model
from generator.scenes.scene import Waypoint

_MOST_TILT_RAD = np.radians(35)


@dataclass(frozen=True)
class Mark:
    """A point to be photographed."""

    point: Floats
    axes: Floats  # of the surface there


@dataclass(frozen=True)
class Pilot:
    lens: Lens
    distance_m: float
    rng: np.random.Generator

    def inspection(self, marks: Sequence[Mark]) -> list[Camera]:
        """Hovers before each mark in turn."""
        cameras = []
        for mark in marks:
            tilt, turn = _MOST_TILT_RAD * self.rng.random(), self.rng.uniform(0, 2 * np.pi)
            back = np.array([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)])
            cameras.append(self._shot(mark, self.rng.uniform(-0.27, 0.27, 2), back, self._up(mark)))
        return cameras

    def sweep(self, marks: Sequence[Mark]) -> list[Camera]:
        """Passes the mark in a straight line, square to the surface, with overlapping frames."""
        mark, side, level = marks[0], self.rng.uniform(-0.25, 0.25), self.rng.random() < 0.7
        up = self._up(mark)
        return [
            self._shot(mark, np.array([along, side] if level else [side, along]), UP, up)
            for along in _spread(0.35, len(marks))
        ]

    def orbit(self, marks: Sequence[Mark]) -> list[Camera]:
        """Circles the mark at one height: an arc before a wall, or a ring over a deck."""
        mark, aim = marks[0], self.rng.uniform(-0.15, 0.15, 2)
        if mark.axes[2, 2] > 0.7:
            tilt, turns = (
                self.rng.uniform(0.4, 0.8),
                self.rng.uniform(0, 2 * np.pi) + _spread(2.3, len(marks)),
            )
            backs = [
                [np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)] for turn in turns
            ]
        else:
            rise = self.rng.uniform(0, 0.35)
            backs = [[np.sin(turn), rise, np.cos(turn)] for turn in _spread(0.75, len(marks))]
        return [self._shot(mark, aim, unit(back), UP) for back in backs]

    def _up(self, mark: Mark) -> Floats:
        roll = self.rng.uniform(0, 2 * np.pi) if abs(mark.axes[2, 2]) > 0.7 else self.rng.normal(0, 0.05)
        return np.asarray([np.sin(roll), np.cos(roll), 0] @ mark.axes)

    def _shot(self, mark: Mark, aim: Floats, back: Floats, up: Floats) -> Camera:
        """`aim` is the offset from the mark, in frames, and `back` is in the mark's axes."""
        target = mark.point + self.lens.footprint_m(self.distance_m) * aim @ mark.axes[:2]
        return look_at(self.lens, target + self.distance_m * back @ mark.axes, target, up)


AIMED: dict[str, Callable[[Pilot, Sequence[Mark]], list[Camera]]] = {
    "inspection": Pilot.inspection,
    "sweep": Pilot.sweep,
    "orbit": Pilot.orbit,
}


def along_waypoints(model: Model, waypoints: Sequence[Waypoint], lens: Lens, shares: Floats) -> list[Camera]:
    """Cameras at these shares of the route."""
    route = np.array([[*each.position_m, *each.look_at_m] for each in waypoints])
    cameras = []
    for place in shares * (len(route) - 1):
        position, target = np.split(
            np.array([np.interp(place, range(len(route)), each) for each in route.T]), 2
        )
        where = f"waypoint {place + 1:.3g}, at {position.round(2).tolist()},"
        if np.linalg.norm(position - target) < 0.01:
            raise model.refusal(f"the camera at {where} looks at its own position")
        camera = look_at(lens, position, target, UP)
        directions = np.concatenate([-camera.axes[2:], sphere(32)])
        faces, reach = model.rays.cast(position, directions)
        from_behind = (faces >= 0) & ((model.mesh.normals[faces] * directions).sum(axis=1) > 0)
        if from_behind.mean() > 0.75 or reach.min() < 0.02:
            raise model.refusal(f"the camera at {where} is inside a wall")
        cameras.append(replace(camera, distance_m=float(reach[0])) if faces[0] >= 0 else camera)
    return cameras


def _spread(half: float, count: int) -> Floats:
    return np.linspace(-half, half, count) if count > 1 else np.zeros(1)
