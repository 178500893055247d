"""The stages that a run is made of. Each is skipped if the run folder already holds its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from evaluator.datasets.reading import read_photos
from evaluator.grouping.roles import Roles
from evaluator.scale import Scale
from evaluator.sheets import label_sheet
from generator.files import whole_file
from generator.output import BatchFolder
from generator.surfaces.photos import PhotoTexture
from loop import terminal
from loop.assessing import Assessor
from loop.clock import Clock
from loop.cluster import Cluster
from loop.config import Config, usable_cores
from loop.detector.jobs import Sample, Train
from loop.detector.process import Detector
from loop.detector.staging import sample, samples
from loop.errors import UnreachableModel
from loop.lengths import batch_frames, training_steps
from loop.records import Fit, Mix, Start, Training
from loop.rendering import Stock, render_all, seen_from
from loop.run_folder import ModelFolder, RunFolder
from loop.stages import load, once


class Purpose(IntEnum):
    """Keeps the random streams of one iteration apart."""

    START = 0
    TRAINING = 1
    BATCH = 2
    PROBE = 3
    SEARCH = 4
    FITTING = 6


@dataclass(frozen=True)
class Workshop:
    config: Config
    folder: RunFolder
    roles: Roles
    scale: Scale
    stock: Stock
    detector: Detector
    clock: Clock
    cluster: Cluster | None = None
    twin: RunFolder | None = None  # a finished run that differs in its tuner alone

    @cached_property
    def real(self) -> list[Sample]:
        return samples(self.roles.train)

    @cached_property
    def assessor(self) -> Assessor:
        return Assessor(self.config, self.folder, self.roles, self.detector)

    def seed(self, index: int, purpose: Purpose, repeat: int = 0) -> int:
        """Each night has its own, or it would render the inherited frames again."""
        night = [inherited.night] if (inherited := self.folder.inherited()) else []
        sequence = np.random.SeedSequence([self.config.seed, index, purpose, *night])
        return int(sequence.generate_state(repeat + 1)[repeat] >> 1)

    def start(self, folder: ModelFolder, model: str, offline_model: str | None) -> Start:
        """Fixes the starting weights, so that a later download or edit cannot change them."""

        def prepared(name: str) -> Start:
            with whole_file(folder.weights) as out:
                self.detector.prepare(name, self.seed(0, Purpose.START), out)
            return Start(model=name, pretrained=not name.endswith((".yaml", ".yml")))

        def chosen() -> Start:
            try:
                return prepared(model)
            except UnreachableModel:
                if not offline_model:
                    raise
                terminal.note(f"{model} could not be downloaded, so {offline_model} is used")
                return prepared(offline_model)

        return once(folder.origin, Start, chosen)

    def plan(
        self, index: int, parent: int | None, batches: tuple[int, ...], mix: Mix, effort: float
    ) -> Training:
        count = len(self.folder.batches(batches))
        return Training(
            parent=parent,
            batches=batches,
            steps=training_steps(self.config, len(self.real), count, parent is not None, effort),
            seed=self.seed(index, Purpose.TRAINING),
            real_share=mix.real_share,
        )

    def render(self, index: int, mix: Mix, effort: float) -> tuple[int, int]:
        """Returns the frames that were rendered, and those that had to be skipped."""
        model, count = self.folder.iteration(index), batch_frames(self.config, effort)
        if not model.picture("batch").exists():
            seed, title = self.seed(index, Purpose.BATCH), f"Iteration {index}: rendering"
            self.render_mixes({model.batch: mix}, count, seed, title)
            with whole_file(model.picture("batch")) as out:
                label_sheet(read_photos(model.batch)).save(out)
        skipped = len(BatchFolder(model.batch).skipped())
        return count - skipped, skipped

    def render_mixes(
        self,
        mixes: dict[Path, Mix],
        count: int,
        seed: int,
        title: str,
        textures: Sequence[PhotoTexture] | None = None,
    ) -> None:
        """By default with the textures of the run's fit."""
        own, size_px = (
            load(self.folder.fit, Fit).textures if textures is None else textures,
            self.config.size_px,
        )
        requests = {
            out: self.stock.request_for(mix, count, size_px, seed, seen_from(out, own, self.folder.textures))
            for out, mix in mixes.items()
        }
        render_all(requests, usable_cores(self.config.cores), title, self.cluster)

    def frames(self, batch: Path, surface: str | None = None) -> list[Sample]:
        folder = BatchFolder(batch)
        return [
            sample(frame.expanded(self.config.render.expand), frame.path, folder.mask(frame.path.name))
            for frame in read_photos(batch)
            if surface in (None, frame.surface)
        ]

    def job(self, model: ModelFolder, start: ModelFolder, training: Training, **changes: object) -> Train:
        train, batches = self.config.train, self.folder.batches(training.batches)
        job = Train(
            start=start.weights,
            out=model.weights,
            real=self.real,
            rendered=[frame for batch in batches for frame in self.frames(batch)],
            size_px=self.scale.size_px,
            tile_px=self.scale.tile_px,
            **training.model_dump(include={"steps", "seed", "real_share"}),
            **train.model_dump(include={"batch", "real_finish", "mosaic", "growing"}),
            learning_rate=train.rate(load(self.folder.start.origin, Start).pretrained),
        )
        return job.model_copy(update=changes)

    def inspect(self, model: ModelFolder) -> float:
        """Stores its figures and failures on the mined photos, and returns its AP50."""
        self.assessor.failure_pictures(model, "mined")
        return self.assessor.score(model, "mined").ap50 or 0
