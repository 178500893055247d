"""The experiments that are single trainings, with the first seed's photos and batches."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evaluator.mining.matching import match
from evaluator.mining.tally import Tally
from evaluator.predictions import read_predictions
from loop.comparing.arms import Arm, Trained
from loop.comparing.loops import Outcome
from loop.comparing.plan import ComparisonFolder, Plan
from loop.detector.jobs import Sample, Train
from loop.detector.staging import samples
from loop.lineage import champion_of, lineage
from loop.records import Start, Summary, Training
from loop.run_folder import ModelFolder, Role
from loop.stages import load
from loop.tuners.sampling import Point, Span, suggest
from loop.workshop import Purpose, Workshop

_EXPANSIONS_PX = range(8)
_SETTINGS = {"learning_rate": Span(3e-4, 3e-2, log=True), "mosaic": Span(0, 1)}
_MIXED_SETTINGS = _SETTINGS | {"real_share": Span(0.2, 0.8), "real_finish": Span(0, 0.4)}


@dataclass(frozen=True)
class Trainings:
    plan: Plan
    folder: ComparisonFolder
    shop: Workshop
    outcome: Outcome
    role: Role

    @cached_property
    def steps(self) -> int:
        return self.plan.steps or self._first.steps

    @cached_property
    def _first(self) -> Train:
        folder = self.shop.folder
        training = load(folder.summary, Summary).iterations[0].training
        return self.shop.job(folder.iteration(0), folder.start, training)

    def control(self) -> Iterator[Arm]:
        """Would real photos alone catch up, if each training were twice as long?"""
        history, model = load(self.shop.folder.summary, Summary).iterations, self.shop.folder.start
        for each in lineage(history, champion_of(history).index):
            start, model = model, self.folder.model("control", each.index)
            twice = each.training.model_copy(update={"batches": (), "steps": 2 * each.training.steps})
            self.shop.detector.train(
                [self.shop.job(model, start, twice)], f"Twice iteration {each.index}'s steps"
            )
        trained = Trained(model, 2 * self.outcome["control"].steps)
        yield (longer := Arm("control", "real only, twice the steps", {self.shop.config.seed: trained}))
        yield Arm("control", "mixed, tuned", {self.shop.config.seed: self.outcome["champion"]}, longer)

    def synthetic(self) -> Iterator[Arm]:
        frames = {"tuned": self._frames(tuned=True)}
        frames |= {"untuned": self._frames(tuned=False)} if "untuned" in self.plan.experiments else {}
        jobs = {
            name: self._job(("synthetic", name), self.shop.folder.start, own, real=[])
            for name, own in frames.items()
            if own
        }
        self.shop.detector.train(list(jobs.values()), "Synthetic only")
        yield from (Arm("synthetic", f"synthetic only, {name}", self._of(job)) for name, job in jobs.items())

    def architectures(self) -> Iterator[Arm]:
        frames = self._frames(tuned=True)
        for model, offline_model in self.plan.architectures():
            is_own = model == self.shop.config.train.model
            start = self.shop.folder.start if is_own else self.folder.model("architectures", model, "start")
            begun = self.shop.start(start, model, offline_model)
            name = f"{Path(begun.model).name} ({'pretrained' if begun.pretrained else 'from scratch'})"
            arms = {"real only": [], "mixed": frames} if frames else {"real only": []}
            real = None
            for arm, (job, settings) in self._searched(model, start, arms).items():
                yield (real := Arm("architectures", f"{name}, {arm}", self._of(job), real, settings=settings))

    def expansions(self) -> Iterator[Arm]:
        """Every row is also scored against the config's boxes, since larger ones are easier to hit."""
        shop, scored = self.shop, self.shop.assessor.photos[self.role]
        jobs = {
            px: self._job(
                ("expansions", px),
                shop.folder.start,
                [],
                real=samples([each.expanded(px) for each in shop.roles.train]),
            )
            for px in _EXPANSIONS_PX
        }
        shop.detector.train(list(jobs.values()), "Box expansions")
        for px, job in jobs.items():
            predictions = read_predictions(
                shop.assessor.predicted(ModelFolder(job.out.parent), self.role), scored
            )
            own = Tally(match([photo.expanded(px) for photo in scored], predictions)).ap50
            yield Arm("expansions", f"{px} px", self._of(job), own_boxes_ap50=own)

    def _searched(
        self, model: str, start: ModelFolder, arms: Mapping[str, list[Sample]]
    ) -> dict[str, tuple[Train, Point]]:
        """Each arm's best training on the mined photos. Its first has the config's settings."""
        train = self.shop.config.train
        rate = train.rate(load(start.origin, Start).pretrained)
        spaces = {arm: _MIXED_SETTINGS if frames else _SETTINGS for arm, frames in arms.items()}
        tried: dict[str, list[tuple[Point, float]]] = {arm: [] for arm in arms}
        jobs: dict[str, list[Train]] = {arm: [] for arm in arms}
        for number in range(self.plan.search_trials):
            points = {
                arm: suggest(space, tried[arm], 1, self.shop.seed(number, Purpose.SEARCH), 3)[0]
                if number
                else train.model_dump(include=set(space)) | {"learning_rate": rate}
                for arm, space in spaces.items()
            }
            for arm, point in points.items():
                jobs[arm].append(self._job(("architectures", model, arm, number), start, arms[arm], **point))
            self.shop.detector.train([own[-1] for own in jobs.values()], f"{model}, training {number + 1}")
            for arm, point in points.items():
                tried[arm].append(
                    (point, self.shop.assessor.ap50(ModelFolder(jobs[arm][-1].out.parent), "mined"))
                )
        best = {
            arm: max(range(len(own)), key=[ap50 for _, ap50 in own].__getitem__) for arm, own in tried.items()
        }
        return {
            arm: (jobs[arm][at], tried[arm][at][0] if len(tried[arm]) > 1 else {}) for arm, at in best.items()
        }

    def _frames(self, tuned: bool) -> list[Sample]:
        run = self.folder.run(self.shop.config.seed, tuned)
        indices = range(1, self.shop.config.iterations + 1)
        return [frame for index in indices for frame in self.shop.frames(run.iteration(index).batch)]

    def _job(
        self, names: tuple[object, ...], start: ModelFolder, frames: list[Sample], **changes: object
    ) -> Train:
        seed, share = self.shop.seed(0, Purpose.TRAINING), self.shop.config.train.real_share
        training = Training(parent=None, batches=(), steps=self.steps, seed=seed, real_share=share)
        model = self.folder.model(*names, f"{self.steps} steps {len(frames)} frames")
        job, first = self.shop.job(model, start, training, rendered=frames, **changes), self._first
        # The config's own architecture and expansion are the run's iteration 0.
        return first if job.model_copy(update={"out": first.out}) == first else job

    def _of(self, job: Train) -> dict[int, Trained]:
        return {self.shop.config.seed: Trained(ModelFolder(job.out.parent), job.steps, len(job.rendered))}
