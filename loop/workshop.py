"""The stages that a run is made of. Each is skipped if the run folder already holds its result."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from evaluator.datasets.reading import read_photos
from evaluator.grouping.roles import Roles
from evaluator.mining.comparison import Gain, compare_tallies
from evaluator.mining.evaluation import evaluate_tally
from evaluator.mining.gallery import write_gallery
from evaluator.mining.matching import match
from evaluator.mining.plots import save_pr_curves
from evaluator.mining.scores import Evaluation
from evaluator.mining.tally import Tally
from evaluator.predictions import predictions_json, read_predictions
from evaluator.scale import Scale
from evaluator.sheets import label_sheet
from generator.files import whole_file
from generator.parameters import Distributions, Surface
from loop import terminal
from loop.config import Config, usable_cores
from loop.detector.jobs import Sample, Train
from loop.detector.process import Detector, UnreachableModel
from loop.detector.staging import sample, samples
from loop.lengths import training_steps
from loop.records import Start, Training, Trial
from loop.rendering import Stock, render
from loop.run_folder import ModelFolder, Role, RunFolder
from loop.stages import once
from loop.tables import with_caveat
from loop.translation import surface_scores


class Purpose(IntEnum):
    """Keeps the random streams of one iteration apart."""

    START = 0
    TRAINING = 1
    BATCH = 2
    PROBE = 3
    SEARCH = 4


@dataclass(frozen=True)
class Workshop:
    config: Config
    folder: RunFolder
    roles: Roles
    scale: Scale
    stock: Stock
    detector: Detector

    @cached_property
    def real(self) -> list[Sample]:
        return samples(self.roles.train)

    def seed(self, index: int, purpose: Purpose) -> int:
        return int(np.random.SeedSequence([self.config.seed, index, purpose]).generate_state(1)[0] >> 1)

    def start(self) -> Start:
        """Fixes the starting weights, so that a later download or edit cannot change them."""

        def prepared(model: str) -> Start:
            with whole_file(self.folder.start.weights) as out:
                self.detector.prepare(model, self.seed(0, Purpose.START), out)
            return Start(model=model, pretrained=model.endswith(".pt"))

        def chosen() -> Start:
            train = self.config.train
            try:
                return prepared(train.model)
            except UnreachableModel:
                if not train.offline_model:
                    raise
                terminal.note(f"{train.model} could not be downloaded, so {train.offline_model} is used")
                return prepared(train.offline_model)

        return once(self.folder.start.root / "start.json", Start, chosen)

    def plan(self, index: int, parent: int | None, batches: tuple[int, ...]) -> Training:
        steps = training_steps(self.config, len(self.real), len(batches), parent is not None)
        return Training(parent=parent, batches=batches, steps=steps, seed=self.seed(index, Purpose.TRAINING))

    def render(self, index: int, distributions: Distributions) -> None:
        model = self.folder.iteration(index)
        if not model.picture("batch").exists():
            seed, title = self.seed(index, Purpose.BATCH), f"Iteration {index}: rendering"
            self._render(model.batch, distributions, self.config.render.frames, seed, title)
            with whole_file(model.picture("batch")) as out:
                label_sheet(read_photos(model.batch)).save(out)

    def train(self, model: ModelFolder, start: ModelFolder, training: Training, title: str) -> None:
        if not model.weights.exists():
            batches = [self.folder.iteration(index).batch for index in training.batches]
            self._train(model, start, self.real, batches, training.steps, training.seed, title)

    def tally(self, model: ModelFolder, role: Role) -> Tally:
        photos, path = getattr(self.roles, role), model.predictions(role)
        if not path.exists():
            predictions = self.detector.predict(model.weights, photos, self.config.size_px)
            with whole_file(path) as out:
                out.write_bytes(predictions_json(predictions))
        confidence = self.score(model, "mined").confidence if role == "sealed" else None
        return Tally(match(photos, read_predictions(path, photos)), confidence)

    def gain(self, model: ModelFolder, baseline: ModelFolder, role: Role) -> Gain | None:
        return compare_tallies(self.tally(model, role), self.tally(baseline, role))

    def score(self, model: ModelFolder, role: Role) -> Evaluation:
        def scored() -> Evaluation:
            tally = self.tally(model, role)
            evaluation = evaluate_tally(tally)
            title = with_caveat(
                f"{self.folder.relative(model.root)} on the {role} photos", self.config.caveat
            )
            save_pr_curves(evaluation, title, model.picture(f"{role}_pr_curves"))
            if role == "mined":  # nobody should steer by pictures of sealed failures
                write_gallery(tally, evaluation, model.failures, title)
            return evaluation

        return once(model.evaluation(role), Evaluation, scored)

    def probe(
        self, index: int, champion: int, number: int, distributions: Distributions
    ) -> dict[Surface, float]:
        """Trains the champion briefly on a small batch alone, and scores each surface on its mined photos.

        With real photos mixed in, seed noise would drown the batch's effect. All trials of a round share
        their seeds and give every surface the same number of frames, so that only the ranges differ.
        """
        record = self.folder.iteration(index).trial(number)
        model = ModelFolder(record.with_suffix(""))

        def measured() -> Trial:
            search, seed = self.config.search, self.seed(index, Purpose.PROBE)
            title = f"Iteration {index}, trial {number + 1} of {search.trials}"
            even = {surface: each.changed({"weight": 1}) for surface, each in distributions.items()}
            self._render(model.batch, even, search.frames, seed, f"{title}: rendering")
            start = self.folder.iteration(champion)
            self._train(model, start, [], [model.batch], search.steps, seed, f"{title}: training")
            evaluation = evaluate_tally(self.tally(model, "mined"), draws=0)
            own = {surface: score.ap50 for surface, score in surface_scores(evaluation).items()}
            return Trial(
                distributions=even, ap50={name: own.get(name, evaluation.ap50 or 0) for name in even}
            )

        trial = once(record, Trial, measured)
        shutil.rmtree(model.root, ignore_errors=True)
        return trial.ap50

    def _render(self, out: Path, distributions: Distributions, count: int, seed: int, title: str) -> None:
        request = self.stock.request(distributions, count, self.config.size_px, seed)
        render(request, out, usable_cores(self.config.cores), title)

    def _train(
        self,
        model: ModelFolder,
        start: ModelFolder,
        real: list[Sample],
        batches: Sequence[Path],
        steps: int,
        seed: int,
        title: str,
    ) -> None:
        frames = [frame for batch in batches for frame in read_photos(batch)]
        train = self.config.train
        with whole_file(model.weights) as out:
            job = Train(
                start=start.weights,
                out=out,
                real=real,
                rendered=[sample(frame.expanded(self.config.render.expand), frame.path) for frame in frames],
                steps=steps,
                seed=seed,
                size_px=self.scale.size_px,
                tile_px=self.scale.tile_px,
                batch=train.batch,
                real_share=train.real_share,
                real_finish=train.real_finish,
                learning_rate=train.learning_rate,
            )
            self.detector.train(job, title)
