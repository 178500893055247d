"""A run's model as ONNX, checked against the original's predictions."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from evaluator.boxes import Floats
from evaluator.mining.scores import Evaluation
from evaluator.text import check_size
from generator.files import whole_file
from loop.config import usable_cores
from loop.detector.jobs import LEAST_SCORE, Card
from loop.detector.process import Detector, open_detector
from loop.errors import DetectorError, UsageError
from loop.field.model import FieldModel
from loop.records import FORMAT
from loop.run_folder import ModelFolder, RunFolder
from loop.stages import load
from loop.stored_survey import StoredSurvey

_MOST_SHIFT_PX, _MOST_SCORE = 1, 0.01
_SUREST = 10  # boxes of each picture


@dataclass(frozen=True)
class Agreement:
    """The largest differences from the original."""

    pictures: int
    boxes: int
    shift_px: float
    score: float

    def __str__(self) -> str:
        return (
            f"on {self.boxes} boxes of {self.pictures} mined pictures it differs from the original "
            f"by at most {self.shift_px:.2g} px and {self.score:.2g} in score"
        )


def export(
    detector: Detector, folder: RunFolder, model: ModelFolder, confidence: float, out: Path
) -> Agreement:
    """Writes nothing unless the two agree."""
    survey = load(folder.roles, StoredSurvey)
    card = Card(format=FORMAT, scale=survey.scale, confidence=confidence)
    pictures = [folder.root / each for each in survey.mined_tiles]
    with whole_file(out) as partial:
        detector.export(model.weights, card, partial.absolute())
        originals = list(detector.rows(model.weights, pictures, survey.scale.size_px))
        found = agreement(FieldModel(partial), pictures, originals)
        if not (found.shift_px <= _MOST_SHIFT_PX and found.score <= _MOST_SCORE):
            raise DetectorError(f"{model.weights}: the export is not faithful: {found}")
    return found


def agreement(model: FieldModel, pictures: list[Path], originals: list[Floats]) -> Agreement:
    """Each of the original's surest boxes is sought among all candidates, since ties may fall either way."""
    errors = []
    for path, theirs in zip(pictures, originals, strict=True):
        with Image.open(path) as picture:
            ours, side = model.candidates(picture).clip(0, 1), max(picture.size)
        errors.append([0, abs(ours[:, 4].max(initial=0) - theirs[:, 4].max(initial=0))])
        for row in theirs[theirs[:, 4] > 2 * LEAST_SCORE][:_SUREST]:  # a fainter one may fall just outside
            apart = np.abs(np.vstack([ours, np.full(5, np.inf)]) - row)
            nearest = apart[apart.max(axis=1).argmin()]
            errors.append([side * nearest[:4].max(), nearest[4]])
    return Agreement(len(pictures), len(errors) - len(pictures), *np.max(errors, axis=0).tolist())


def export_model(source: Path, out: Path) -> Agreement:
    """`source` is a run, or weights within one."""
    folder, model, confidence = _located(source)
    if out.exists() or out.suffix.lower() != ".onnx":
        raise UsageError(f"{out}: give the name of a new .onnx file")
    with (
        TemporaryDirectory(prefix="crackloop-") as scratch,
        open_detector(Path(scratch) / "detector.log", "cpu", usable_cores()) as detector,
    ):
        return export(detector, folder, model, confidence, out)


def field_model(source: Path) -> FieldModel:
    """From a run or weights within one. A finished run has exported its own."""
    if (stored := _located(source)[1].exported).exists():
        return FieldModel(stored)
    with TemporaryDirectory(prefix="crackloop-") as scratch:
        export_model(source, out := Path(scratch) / stored.name)
        return FieldModel(out)


def _located(source: Path) -> tuple[RunFolder, ModelFolder, float]:
    """With the confidence that suits the model on the mined photos."""
    if (source := source.expanduser().resolve()).is_dir():
        (folder := RunFolder(source)).required()
        if not (handover := folder.outcome().handover):
            raise UsageError(f"{source}: has no model yet")
        return folder, ModelFolder((folder.root / handover.weights).parent), handover.confidence
    check_size(source)
    folder, model = RunFolder(source.parent.parent.parent), ModelFolder(source.parent)
    if source != model.weights or not folder.manifest.exists() or not model.evaluation("mined").exists():
        raise UsageError(
            f"{source}: give a run, the weights.pt of one of its iterations, or an exported .onnx file"
        )
    return folder, model, load(model.evaluation("mined"), Evaluation).confidence
