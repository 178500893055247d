"""Scores any detector on a dataset, outside a run."""

from pathlib import Path
from tempfile import TemporaryDirectory

from evaluator.evaluation import Evaluation, evaluate
from evaluator.matching import match
from evaluator.photo import Photo
from evaluator.predictions import Predictions, read_predictions
from evaluator.roles import assign_roles
from evaluator.voc import read_dataset
from loop import terminal
from loop.config import Config, usable_cores
from loop.detector.process import open_detector
from loop.errors import UsageError


def score_detector(
    config: Config, data: Path, split: str, weights: Path | None, predictions: Path | None
) -> Evaluation:
    dataset = read_dataset(data, config.labels)
    for note in dataset.notes:
        terminal.say(f"Note: {note}.")
    photos = [photo.expanded(config.expand) for photo in _chosen(dataset.photos, split.casefold(), config)]
    if predictions and not weights:
        found = read_predictions(predictions, [photo.id for photo in dataset.photos])
    elif weights and not predictions:
        found = _predict(weights, photos, config)
    else:
        raise UsageError("give either --weights or --predictions")
    return evaluate(match(photos, found))


def _chosen(photos: list[Photo], split: str, config: Config) -> list[Photo]:
    roles = assign_roles(photos, config.split_seed, config.seal)
    own = {name: [each for each in photos if each.split == name] for name in ("train", "val", "test")}
    choices = {
        name: some
        for name, some in (own | {"mined": roles.mined, "sealed": roles.sealed, "all": photos}).items()
        if some
    }
    if split not in choices:
        raise UsageError(f"{config.data}: has no split {split!r}; choose from {', '.join(choices)}")
    return choices[split]


def _predict(weights: Path, photos: list[Photo], config: Config) -> Predictions:
    if weights.suffix != ".pt" or not weights.is_file():
        raise UsageError(f"{weights}: expected a .pt file")
    with TemporaryDirectory() as name:
        scratch = Path(name)
        with open_detector(
            scratch, scratch / "detector.log", config.device, usable_cores(config.cores)
        ) as detector:
            size_px = detector.prepare(str(weights.resolve()), 0, scratch / "weights.pt")
            return detector.predict(scratch / "weights.pt", photos, size_px)
