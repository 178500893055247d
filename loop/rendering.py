"""From a config to rendered batches, with a progress bar."""

from pathlib import Path

from generator.batch import render_batch
from generator.parameters import Distributions, built_in_distributions
from generator.request import Request, Settings, renderable
from generator.scenes.files import is_seeded, load_scenes
from generator.scenes.scene import Scene
from generator.surfaces.photos import PhotoTexture, find_textures
from loop import terminal
from loop.config import RenderConfig
from loop.records import Record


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
        return load_scenes(self.families, seed) + self.scenes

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
        return Request(
            scenes=self.scenes_for(seed),
            distributions=distributions,
            count=count,
            size_px=size_px,
            seed=seed,
            zoom=self.zoom,
            settings=self.settings,
            photo_textures=self.photo_textures,
        )


def render(request: Request, out: Path, workers: int, title: str) -> None:
    with terminal.progress(title, request.count) as advance:
        render_batch(request, out, workers, advance)
