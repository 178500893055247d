"""Scores any detector on a dataset, outside a run."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluator.examining import digested, measured
from evaluator.mining.comparison import Gain, compare_tallies
from evaluator.mining.evaluation import evaluate_tally
from evaluator.mining.gallery import write_gallery
from evaluator.mining.matching import match
from evaluator.mining.plots import save_pr_curves
from evaluator.mining.scores import Evaluation
from evaluator.mining.tally import Tally
from evaluator.photo import Photo
from evaluator.predictions import Predictions, read_predictions
from evaluator.scale import Scale
from evaluator.text import check_size, folded
from evaluator.vocabulary import ROLES, SPLITS
from loop import terminal
from loop.config import Config, usable_cores
from loop.destinations import require_empty
from loop.detector.process import open_detector
from loop.detector.staging import staged
from loop.errors import UsageError
from loop.survey import Survey, read_survey


class Report(Evaluation):
    comparison: Gain | None


@dataclass(frozen=True)
class Scoring:
    """What `evaluate` is asked for."""

    split: str
    weights: Path | None = None
    predictions: Path | None = None
    against: Path | None = None  # weights or predictions
    confidence: float | None = None
    categories: Sequence[int] = ()
    out: Path | None = None


def score_detector(config: Config, asked: Scoring) -> Report:
    source = asked.weights or asked.predictions
    if not source or (asked.weights and asked.predictions):
        raise UsageError("give either --weights or --predictions")
    if asked.weights and asked.weights.suffix != ".pt":
        raise UsageError(f"{asked.weights}: expected a .pt file")
    for path in filter(None, (source, asked.against)):
        check_size(path)
    if asked.out:
        require_empty(asked.out, config)
    with ExitStack() as stack:
        judge = _Judge(config, asked, stack)
        tally = judge.tally(source)
        baseline = judge.tally(asked.against) if asked.against else None
        evaluation = evaluate_tally(tally)
        report = Report(**dict(evaluation), comparison=compare_tallies(tally, baseline) if baseline else None)
        if asked.out:
            title = f"{source.name} on the {asked.split} photos"
            write_gallery(tally, evaluation, asked.out, title, baseline)
            save_pr_curves(evaluation, title, asked.out / "pr_curves.png")
            (asked.out / "evaluation.json").write_text(report.model_dump_json(indent=1), encoding="utf-8")
    return report


class _Judge:
    """The detector's process starts only if weights are given."""

    def __init__(self, config: Config, asked: Scoring, stack: ExitStack) -> None:
        self._config, self._asked, self._split = config, asked, folded(asked.split)
        self._scratch = Path(stack.enter_context(TemporaryDirectory(prefix="crackloop-")))
        log, cores = self._scratch / "detector.log", usable_cores(config.cores)
        self._detector = stack.enter_context(open_detector(log, config.device, cores))
        self._surveys: dict[Scale | None, Survey] = {}

    def tally(self, source: Path) -> Tally:
        found = self._predict(source) if source.suffix == ".pt" else self._read(source)
        survey = next(iter(self._surveys.values()))  # the same groups for both detectors
        photos = [photo.expanded(self._config.expand) for photo in _chosen(self._split, survey)]
        return Tally(match(photos, found), self._asked.confidence)

    def _predict(self, weights: Path) -> Predictions:
        copy, config = self._scratch / "weights.pt", self._config
        scale = self._detector.prepare(str(weights.resolve()), 0, copy)
        scale = scale if config.scale == "auto" else Scale(scale.size_px, config.tile_px)
        survey = self._surveys.get(scale) or self._survey(scale)
        return self._detector.predict(copy, _chosen(self._split, survey), scale.size_px)

    def _read(self, predictions: Path) -> Predictions:
        survey = next(iter(self._surveys.values()), None) or self._survey(None)
        photos = _chosen(self._split, survey)
        cracks = self._asked.categories or survey.dataset.crack_categories
        return read_predictions(predictions, photos, list(set(survey.photos) - set(photos)), cracks)

    def _survey(self, scale: Scale | None) -> Survey:
        look = partial(staged, folder=self._scratch) if scale else _with_traits
        survey = read_survey(self._config, look, partial(_chosen, self._split), scale)
        survey.dataset.remarks.raise_problems()
        if not self._surveys:
            terminal.note(*survey.dataset.remarks.notes)
        return self._surveys.setdefault(scale, survey)


def _with_traits(photo: Photo, scale: Scale) -> Photo:
    return measured(digested(photo), scale)[0]


def _chosen(split: str, survey: Survey) -> list[Photo]:
    """`train` is the dataset's own split if it has one, and else the role."""
    own = {name: [each for each in survey.photos if each.split == name] for name in SPLITS.values()}
    choices = {role: getattr(survey.roles, role) for role in ROLES} | {"all": survey.photos}
    choices = {name: some for each in (choices, own) for name, some in each.items() if some}
    if (name := SPLITS.get(split, split)) not in choices:
        where = ", ".join(map(str, survey.dataset.formats))
        raise UsageError(f"{where}: has no split {split!r}; choose from {', '.join(choices)}")
    return list(choices[name])
