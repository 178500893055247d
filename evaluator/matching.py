"""Matches each photo's predictions to its true boxes once; every slice is then a sum over photos."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from evaluator.boxes import Boxes, Flags, Floats, to_xywh
from evaluator.photo import Photo
from evaluator.predictions import MOST_DETECTIONS, Detections, Predictions

IOU_STEPS = 10  # 0.50, 0.55, ... 0.95


@dataclass(frozen=True)
class Match:
    photo: Photo
    detections: Detections  # best first
    hits: Flags  # (IOU_STEPS, detections)
    found_at: Floats  # per true box: the score of its match at IoU 0.5, else -inf

    def missed(self, confidence: float) -> Flags:
        return self.found_at < confidence

    def false_alarms(self, confidence: float) -> Flags:
        return np.asarray(~self.hits[0] & (self.detections.scores >= confidence))


def match(photos: Sequence[Photo], predictions: Predictions) -> list[Match]:
    detections = [predictions.get(photo.id, Detections()).best_first() for photo in photos]
    with contextlib.redirect_stdout(io.StringIO()):
        truth = as_coco([(photo.boxes, np.ones(len(photo.boxes))) for photo in photos])
        scorer = COCOeval(truth, as_coco([(each.boxes, each.scores) for each in detections]), "bbox")
        scorer.params.areaRng, scorer.params.maxDets = [[0, np.inf]], [MOST_DETECTIONS]
        scorer.evaluate()
    matches = []
    for photo, found, result in zip(photos, detections, scorer.evalImgs, strict=True):
        hits, found_at = np.zeros((IOU_STEPS, 0), bool), np.empty(0)
        if result:  # None where a photo has neither a true box nor a prediction
            hits, scores = (
                result["dtMatches"] > 0,
                dict(zip(result["dtIds"], result["dtScores"], strict=True)),
            )
            found_at = np.array([scores.get(partner, -np.inf) for partner in result["gtMatches"][0]])
        matches.append(Match(photo, found, hits, found_at))
    return matches


def as_coco(per_photo: list[tuple[Boxes, Floats]]) -> COCO:
    annotations = [
        {
            "image_id": index,
            "category_id": 1,
            "bbox": box,
            "area": box[2] * box[3],
            "iscrowd": 0,
            "score": score,
        }
        for index, (boxes, scores) in enumerate(per_photo)
        for box, score in zip(to_xywh(boxes).tolist(), scores.tolist(), strict=True)
    ]
    for number, annotation in enumerate(annotations, start=1):  # pycocotools reads id 0 as "unmatched"
        annotation["id"] = number
    coco = COCO()
    images = [{"id": index} for index in range(len(per_photo))]
    coco.dataset = {"images": images, "categories": [{"id": 1}], "annotations": annotations}
    coco.createIndex()
    return coco
