"""Predictions, and their file format: COCO results JSON in the original photo's pixels."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from evaluator.boxes import Boxes, Floats, as_boxes, from_xywh, to_xywh
from evaluator.errors import DataError

MOST_DETECTIONS = 100  # per photo, as in COCO
_Length = Annotated[float, Field(ge=0)]


@dataclass(frozen=True)
class Detections:
    boxes: Boxes = field(default_factory=lambda: as_boxes([]))
    scores: Floats = field(default_factory=lambda: np.empty(0))

    def best_first(self) -> "Detections":
        order = np.argsort(-self.scores, kind="stable")[:MOST_DETECTIONS]
        return Detections(self.boxes[order], self.scores[order])


Predictions = Mapping[str, Detections]  # by photo id; a photo that is missing has no detection


class _Result(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    image_id: str
    category_id: int = 1
    bbox: tuple[float, float, _Length, _Length]
    score: float


_RESULTS = TypeAdapter(list[_Result])


def read_predictions(path: Path, photo_ids: Collection[str]) -> Predictions:
    try:
        results = _RESULTS.validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        causes = [f"{path}: {list(each['loc']) or ''} {each['msg']}" for each in error.errors()]
        raise DataError(*causes) from error
    except (OSError, UnicodeDecodeError) as error:
        raise DataError(f"{path}: not readable as UTF-8 text: {error}") from error
    if len(categories := {result.category_id for result in results}) > 1:
        raise DataError(f"{path}: has the categories {sorted(categories)}; keep only the cracks")
    # Exporters write a stem of digits as a number, which loses its leading zeros.
    known = {str(int(name)): name for name in photo_ids if name.isdecimal()} | {
        name: name for name in photo_ids
    }
    if strangers := sorted({result.image_id for result in results} - known.keys()):
        raise DataError(*(f"{path}: image_id {name!r} is not the stem of any photo" for name in strangers))
    by_photo = defaultdict(list)
    for result in results:
        by_photo[known[result.image_id]].append(result)
    return {
        name: Detections(from_xywh(as_boxes([r.bbox for r in own])), np.array([r.score for r in own]))
        for name, own in by_photo.items()
    }


def predictions_json(predictions: Predictions) -> bytes:
    return _RESULTS.dump_json(
        [
            _Result(image_id=name, bbox=box, score=score)
            for name, found in predictions.items()
            for box, score in zip(to_xywh(found.boxes).round(3).tolist(), found.scores.tolist(), strict=True)
        ]
    )
