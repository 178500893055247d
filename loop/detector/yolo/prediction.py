"""Boxes from a checkpoint."""

from collections.abc import Iterator

import torch
from ultralytics import YOLO

from evaluator.predictions import MOST_DETECTIONS
from loop.detector.jobs import Predict


def predict(job: Predict, device: str, threads: int) -> Iterator[list[list[float]]]:
    """Per picture, rows of left, top, right and bottom as fractions of it, then the score."""
    model = YOLO(job.weights, task="detect")
    model.add_callback("on_predict_start", lambda _: torch.set_num_threads(threads))
    # One picture at a time: on a busy machine, NMS gives up on the rest of a batch at a time limit.
    for path in job.pictures:
        (result,) = model.predict(
            path, imgsz=job.size_px, conf=0.001, max_det=MOST_DETECTIONS, device=device, verbose=False
        )
        yield torch.column_stack([result.boxes.xyxyn, result.boxes.conf]).tolist()
