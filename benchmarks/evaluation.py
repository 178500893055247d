"""Scores the same predictions with crackloop and with one plain pycocotools pass. Best of three.

crackloop's time has every metric, 19 slices, 1,000 bootstrap draws and the search for findings.

    python benchmarks/evaluation.py [PHOTOS ...]
"""

import contextlib
import io
import sys
import timeit
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from evaluator.boxes import to_xywh
from evaluator.mining.evaluation import evaluate
from evaluator.mining.matching import match
from evaluator.photo import Photo
from evaluator.predictions import Detections
from evaluator.traits import TRAITS


def random_boxes(rng: np.random.Generator, count: int, side: float) -> np.ndarray:
    corner = rng.uniform(0, 0.6 * side, (count, 2))
    return np.hstack([corner, corner + rng.uniform(0.02 * side, 0.4 * side, (count, 2))])


def guesses(rng: np.random.Generator, truth: np.ndarray, side: float) -> Detections:
    """100 detections: five near each true box, which score higher, and the rest anywhere."""
    near = np.repeat(truth, 5, axis=0)
    near += rng.normal(0, 0.1, near.shape) * np.tile(near[:, 2:] - near[:, :2], 2)
    scores = np.append(rng.random(len(near)), rng.random(100 - len(near)) ** 4 * 0.6)
    return Detections(np.vstack([near, random_boxes(rng, 100 - len(near), side)]), scores)


def measure(count: int) -> None:
    rng, photos = np.random.default_rng(0), []
    for index in range(count):
        boxes, tags = (
            random_boxes(rng, rng.integers(4), 1000),
            {"structure": "abc"[index % 3], "surface": "wxyz"[index % 4]},
        )
        photos.append(
            Photo(str(index), Path(), 1000, 1000, boxes, traits=rng.random((len(boxes), len(TRAITS))), **tags)
        )
    found = {photo.id: guesses(rng, photo.boxes, 1000) for photo in photos}

    with contextlib.redirect_stdout(io.StringIO()):  # loading is not in pycocotools' time
        truth, results = COCO(), []
        rows = [(at, box) for at, photo in enumerate(photos) for box in to_xywh(photo.boxes).tolist()]
        truth.dataset = {
            "images": [{"id": at} for at in range(count)],
            "categories": [{"id": 1}],
            "annotations": [
                {
                    "id": number,
                    "image_id": at,
                    "category_id": 1,
                    "bbox": box,
                    "area": box[2] * box[3],
                    "iscrowd": 0,
                }
                for number, (at, box) in enumerate(rows, start=1)
            ],
        }
        truth.createIndex()
        for at, each in enumerate(found.values()):
            pairs = zip(to_xywh(each.boxes).tolist(), each.scores.tolist(), strict=True)
            results += [
                {"image_id": at, "category_id": 1, "bbox": box, "score": score} for box, score in pairs
            ]
        loaded = truth.loadRes(results)

    def plain() -> float:
        with contextlib.redirect_stdout(io.StringIO()):
            scorer = COCOeval(truth, loaded, "bbox")
            scorer.evaluate()
            scorer.accumulate()
            scorer.summarize()
        return float(scorer.stats[1])

    def whole() -> float:
        return evaluate(match(photos, found)).ap50 or 0

    theirs, ours = (min(timeit.repeat(run, number=1, repeat=3)) for run in (plain, whole))
    print(
        f"{count} photos: pycocotools {theirs:.2f} s, ours {ours:.2f} s, ratio {theirs / ours:.2f};",
        end=" ",
    )
    print(f"AP50 {plain():.9f} and {whole():.9f}")


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (100, 1000, 5000)):
        measure(count)
