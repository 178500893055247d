"""Predictions, and their file format: COCO results JSON in the original photo's pixels."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from evaluator.boxes import Boxes, Floats, as_boxes, from_xywh, to_xywh
from evaluator.errors import DataError
from evaluator.names import Names
from evaluator.photo import Photo
from evaluator.text import read_text

MOST_DETECTIONS = 100  # per photo, as in COCO
_Number = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
_Length = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
_Id = int | float | str


@dataclass(frozen=True, slots=True)
class Detections:
    boxes: Boxes = field(default_factory=lambda: as_boxes([]))
    scores: Floats = field(default_factory=lambda: np.empty(0))

    def best_first(self) -> "Detections":
        order = np.argsort(-self.scores, kind="stable")[:MOST_DETECTIONS]
        return Detections(self.boxes[order], self.scores[order])


Predictions = Mapping[str, Detections]  # by photo id; a photo that is missing has no detection


class _Result(msgspec.Struct, gc=False, kw_only=True):
    image_id: _Id
    category_id: int = 1
    bbox: tuple[_Number, _Number, _Length, _Length]
    score: _Number


def read_predictions(
    path: Path, photos: Sequence[Photo], others: Sequence[Photo] = (), cracks: Collection[int] = ()
) -> Predictions:
    """Those for `photos`; any for `others` are ignored. Of several categories, `cracks` are kept."""
    try:
        results = msgspec.json.decode(read_text(path), type=list[_Result], strict=False)
    except msgspec.DecodeError as error:
        raise DataError(f"{path}: not COCO results: {error}") from error
    categories = {result.category_id for result in results}
    if len(categories) > 1 and not categories.intersection(cracks):
        raise DataError(f"{path}: has the categories {sorted(categories)}; name the cracks' with --category")
    kept = categories.intersection(cracks) if len(categories) > 1 else categories
    by_id: dict[_Id, list[_Result]] = defaultdict(list)
    for result in results:
        by_id[result.image_id] += [result] if result.category_id in kept else []
    by_photo: dict[str, list[_Result]] = defaultdict(list)
    for given, name in _photo_ids(path, list(by_id), photos, others).items():
        by_photo[name] += by_id[given]
    return {
        name: Detections(from_xywh(as_boxes([r.bbox for r in own])), np.array([r.score for r in own]))
        for name, own in by_photo.items()
    }


def _photo_ids(
    path: Path, given: list[_Id], photos: Sequence[Photo], others: Sequence[Photo]
) -> dict[_Id, str]:
    """One file uses one kind of id. Where both kinds fit, numbers are COCO's ids and text is names."""
    wanted, everything = {photo.path: photo.id for photo in photos}, [*photos, *others]
    names, coco = Names(photo.path for photo in everything), defaultdict[str, list[Path]](list)
    for photo in everything:
        coco[str(photo.coco_id)] += [photo.path] if photo.coco_id is not None else []
    by_name = {each: names.find(str(each)) for each in given}
    by_coco = {each: coco[str(each).removesuffix(".0")] for each in given}
    readings = (by_name, by_coco) if any(isinstance(each, str) for each in given) else (by_coco, by_name)
    found = max(readings, key=lambda reading: sum(map(bool, reading.values())))
    # Each split of a COCO dataset may count from 0, so the scored photos come first.
    own = {each: [path for path in paths if path in wanted] for each, paths in found.items()}
    problems = [
        f"{path}: image_id {each!r} is not the stem or the COCO id of any photo"
        for each in given
        if not found[each]
    ]
    problems += [
        f"{path}: image_id {each!r} fits {len(paths)} photos; write it as {wanted[paths[0]]!r}"
        for each, paths in own.items()
        if len(paths) > 1
    ]
    if problems:
        raise DataError(*problems)
    return {each: wanted[paths[0]] for each, paths in own.items() if paths}


def predictions_json(predictions: Predictions) -> bytes:
    return msgspec.json.encode(
        [
            _Result(image_id=name, bbox=box, score=score)
            for name, found in predictions.items()
            for box, score in zip(to_xywh(found.boxes).round(3).tolist(), found.scores.tolist(), strict=True)
        ]
    )
