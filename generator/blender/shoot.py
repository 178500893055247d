"""Flies the flights of a batch."""

import resource
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from generator.arrays import Pixels
from generator.blender.studio import Studio
from generator.errors import RequestError
from generator.flights.flight import Flight, draw_flight
from generator.flights.palette import palette
from generator.flights.sensor import draw_sensor, hazy, photograph
from generator.flights.setting import Setting, build_setting, draw_clutter
from generator.labels import Labels, label_frame
from generator.metadata import describe
from generator.output import BatchFolder
from generator.request import Request, assign
from generator.scenes.model import Model

_SPARE_KIB = 2**20


@dataclass(frozen=True)
class Frame:
    picture: Pixels
    labels: Labels
    drawn: dict[str, float]


class Shoot:
    def __init__(self, request: Request, studio: Studio) -> None:
        self.request, self.studio, self.assignments = request, studio, assign(request)
        self._model_of: Callable[[int], Model] = lru_cache(16)(lambda index: Model(request.scenes[index]))

    def rng(self, index: int, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.request.seed, index, 2 + purpose])

    def plan(self, index: int) -> Flight:
        return draw_flight(self.request, self.assignments[index], self._model_of, self.rng(index, 0))

    def stage(self, index: int, flight: Flight, whole: bool = False) -> Setting:
        setting = build_setting(flight, draw_clutter(flight, self.rng(index, 1)), whole)
        paints = palette(flight, np.unique(setting.mesh.textures).tolist(), self.request.photo_textures)
        self.studio.stage(setting.mesh, paints, flight.light)
        return setting

    def frames(self, index: int, flight: Flight, setting: Setting) -> Iterator[Frame]:
        shared, rng = self.request.distributions[flight.surface], self.rng(index, 2)
        for camera in flight.cameras:
            drawn = shared.draw("frame", rng) | shared.draw("label", rng) | draw_sensor(rng)
            coverage = setting.coverage(camera)
            render = self.studio.render(camera, coverage.pixels)
            if flight.light.visibility_m:
                _, distances_m = setting.uncut.cast(camera.position, camera.directions(camera.grid(96)))
                render = hazy(render, distances_m, flight.light.visibility_m)
            picture = photograph(render, drawn, rng)
            yield Frame(picture, label_frame(setting, coverage, picture, drawn), drawn)


def fly(root: str, threads: int, flights: list[int]) -> Iterator[int]:
    """Yields the number of frames as each flight is finished. A process that has swollen retires early."""
    folder = BatchFolder(Path(root))
    request, first_kib = folder.read_request(), 0
    with TemporaryDirectory() as scratch:
        shoot = Shoot(request, Studio(request.settings.quality, threads, Path(scratch)))
        for index in flights:
            flight, assignment, records = shoot.plan(index), shoot.assignments[index], []
            setting = shoot.stage(index, flight, whole=request.settings.quality == "high")
            for place, frame in enumerate(shoot.frames(index, flight, setting)):
                name = folder.write_frame(assignment.frames[place], frame.picture, frame.labels)
                records.append(describe(name, assignment, flight, setting, place, frame.drawn, frame.labels))
            folder.finish_flight(index, records)
            yield len(records)
            peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            if peak_kib > 2 * (first_kib := first_kib or peak_kib) + _SPARE_KIB:
                return


def save_frame(root: str, frame: int, out: str) -> Iterator[None]:
    """The whole scene of a frame, set up for a path-traced render."""
    request = BatchFolder(Path(root)).read_request()
    if not 0 <= frame < request.count:
        raise RequestError(f"{root}: has frames 0 to {request.count - 1}, not {frame}")
    shoot = Shoot(request, Studio("high", 1, Path()))
    index = next(index for index, each in enumerate(shoot.assignments) if frame in each.frames)
    flight = shoot.plan(index)
    shoot.stage(index, flight, whole=True)
    shoot.studio.aim(flight.cameras[shoot.assignments[index].frames.index(frame)])
    shoot.studio.save(Path(out))
    yield None
