"""From a config to rendered batches, with a progress bar."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event

from generator.batch import render_batch
from generator.output import BatchFolder
from generator.parameters import Distributions, Surface, built_in_distributions
from generator.request import Request, Settings, renderable
from generator.scenes.files import is_seeded, load_scenes
from generator.scenes.scene import Scene
from generator.surfaces.photos import PhotoTexture, find_textures
from loop import terminal
from loop.cluster import Cluster
from loop.config import RenderConfig
from loop.records import Mix, Record


class Stock(Record):
    """What batches are made from. A run stores it, so that editing a scene file cannot change the run."""

    families: tuple[str, ...]  # each batch draws new members
    scenes: tuple[Scene, ...]
    photo_textures: tuple[PhotoTexture, ...]
    settings: Settings
    zoom: float = 1  # a frame is one tile of a photo that is this many tiles long

    @classmethod
    def of(cls, config: RenderConfig, zoom: float = 1) -> "Stock":
        stock = cls(
            families=tuple(filter(is_seeded, config.scenes)),
            scenes=load_scenes([name for name in config.scenes if not is_seeded(name)], 0),
            photo_textures=find_textures(config.textures) if config.textures else (),
            settings=Settings(**{name: getattr(config, name) for name in Settings.model_fields}),
            zoom=zoom,
        )
        for scene in stock.scenes_for(0):
            stock.settings.plans_for(scene)
        return stock

    def scenes_for(self, seed: int) -> tuple[Scene, ...]:
        """The same surfaces can crack for any seed."""
        return tuple(scene for _, scene in self._sourced(seed))

    def sources_on(self, surface: Surface) -> list[str]:
        return list(dict.fromkeys(name for name, scene in self._sourced(0) if scene.lines_on(surface)))

    def _sourced(self, seed: int) -> list[tuple[str, Scene]]:
        """Each scene, after the name in the config that it comes from."""
        drawn = [(name, scene) for name in self.families for scene in load_scenes([name], seed)]
        return drawn + [(scene.name, scene) for scene in self.scenes]

    def groups(self, seed: int) -> list[str]:
        """Of meta-annotations."""
        lines = (line for scene in self.scenes_for(seed) for line in scene.meta_annotations.values())
        return sorted({line.group for line in lines if line.group})

    def starting(self, distributions: Distributions) -> Distributions:
        """Built-in distances are for a whole frame, so for a tile the camera stands back. The user's stay."""
        usual = built_in_distributions()
        return {
            surface: each.scaled({"distance_m": self.zoom})
            if each.distance_m == usual[surface].distance_m
            else each
            for surface, each in renderable(self.scenes_for(0), distributions).items()
        }

    def request(self, distributions: Distributions, count: int, size_px: int, seed: int) -> Request:
        return self._request(self.scenes_for(seed), distributions, count, size_px, seed)

    def request_for(
        self, mix: Mix, count: int, size_px: int, seed: int, own_textures: Sequence[PhotoTexture] = ()
    ) -> Request:
        """However many the run's own textures are, together they are chosen as often as the user's."""
        sourced = [(name, scene) for name, scene in self._sourced(seed) if name not in mix.scenes_off]
        given, cut = (Counter(each.surface for each in some) for some in (self.photo_textures, own_textures))
        own = [
            each.model_copy(update={"weight": (given[each.surface] or 1) / cut[each.surface]})
            for each in own_textures
        ]
        changes = {
            "settings": self.settings.model_copy(update={"undamaged_share": mix.undamaged_share}),
            "photo_textures": (*self.photo_textures, *own),
            "scene_weights": {
                surface: tuple(weights.get(name, 1.0) for name, _ in sourced)
                for surface, weights in mix.scene_weights.items()
            },
        }
        scenes = tuple(scene.without(mix.groups_off) for _, scene in sourced)
        return self._request(scenes, mix.distributions, count, size_px, seed).model_copy(update=changes)

    def _request(
        self, scenes: tuple[Scene, ...], distributions: Distributions, count: int, size_px: int, seed: int
    ) -> Request:
        return Request(
            scenes=scenes,
            distributions=distributions,
            count=count,
            size_px=size_px,
            seed=seed,
            zoom=self.zoom,
            settings=self.settings,
            photo_textures=self.photo_textures,
        )


def seen_from(batch: Path, textures: Sequence[PhotoTexture], folder: Path) -> list[PhotoTexture]:
    """The textures in a run's folder, by paths from the batch, so that the run can be moved."""
    return [
        each.model_copy(update={"colour": Path(os.path.relpath(folder / each.colour, batch))})
        for each in textures
    ]


def render(request: Request, out: Path, workers: int, title: str) -> None:
    render_all({out: request}, workers, title)


def render_all(
    requests: Mapping[Path, Request], workers: int, title: str, cluster: Cluster | None = None
) -> None:
    """Side by side, since each Blender process takes seconds to start."""
    workers, elsewhere = (cluster.cores or workers, cluster.call) if cluster else (workers, None)
    stop, each = Event(), max(1, workers // max(1, len(requests)))
    frames = sum(request.count for request in requests.values())
    with terminal.progress(title, frames) as advance, ThreadPoolExecutor(workers) as pool:
        try:
            wait(
                jobs := [
                    pool.submit(render_batch, request, out, each, advance, stop, elsewhere)
                    for out, request in requests.items()
                ]
            )
        finally:
            stop.set()
    # One failure interrupts the others, and is the one to tell.
    for job in sorted(jobs, key=lambda job: isinstance(job.exception(), InterruptedError)):
        job.result()
    for folder in map(BatchFolder, requests):
        if skipped := folder.skipped():
            terminal.note(
                f"{len(skipped)} frames could not be rendered, and were skipped: {min(skipped.values())}"
            )
