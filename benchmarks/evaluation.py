"""Scores the same random predictions with crackloop and with one plain pycocotools pass.

crackloop also computes Many-to-Many AP, and everything again for 19 slices. Best of three.

    python benchmarks/evaluation.py
"""

import contextlib
import io
import timeit
from pathlib import Path

import numpy as np
from pycocotools.cocoeval import COCOeval

from evaluator.evaluation import evaluate
from evaluator.matching import as_coco, match
from evaluator.photo import Photo
from evaluator.predictions import Detections


def measure(count: int) -> None:
    rng = np.random.default_rng(0)

    def boxes(many: int) -> np.ndarray:
        corner = rng.uniform(0, 600, (many, 2))
        return np.hstack([corner, corner + rng.uniform(20, 400, (many, 2))])

    photos = [
        Photo(
            str(i), Path(), 1000, 1000, boxes(rng.integers(4)), structure="abc"[i % 3], surface="wxyz"[i % 4]
        )
        for i in range(count)
    ]
    predictions = {photo.id: Detections(boxes(100), rng.random(100)) for photo in photos}

    def plain() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            truth = as_coco([(photo.boxes, np.ones(len(photo.boxes))) for photo in photos])
            scorer = COCOeval(
                truth, as_coco([(each.boxes, each.scores) for each in predictions.values()]), "bbox"
            )
            scorer.evaluate()
            scorer.accumulate()

    theirs, ours = (
        min(timeit.repeat(run, number=1, repeat=3))
        for run in (plain, lambda: evaluate(match(photos, predictions)))
    )
    print(f"{count} photos: pycocotools {theirs:.2f} s, crackloop {ours:.2f} s, ratio {theirs / ours:.2f}")


if __name__ == "__main__":
    for count in (100, 2000):
        measure(count)
