"""Boxes from a checkpoint."""

from collections.abc import Iterator

import torch
from PIL import Image
from ultralytics import YOLO

from evaluator.predictions import MOST_DETECTIONS
from loop.detector.jobs import LEAST_SCORE, MOST_OVERLAP, Predict
from loop.detector.yolo.checkpoints import plainly_named
from loop.errors import UsageError


def predict(job: Predict, device: str, threads: int) -> Iterator[list[list[float]]]:
    """Per picture, rows of left, top, right and bottom as fractions of it, then the score."""
    model = YOLO(plainly_named(job.weights), task="detect")
    model.add_callback("on_predict_start", lambda _: torch.set_num_threads(threads))
    cracks = [
        index for index, name in model.names.items() if len(model.names) == 1 or "crack" in name.casefold()
    ]
    if not cracks:
        raise UsageError(f"the model has {len(model.names)} classes, and none has `crack` in its name")
    settings = {"imgsz": job.size_px, "conf": LEAST_SCORE, "max_det": MOST_DETECTIONS, "classes": cracks}
    settings["iou"] = MOST_OVERLAP
    # One picture at a time: on a busy machine, NMS gives up on the rest of a batch at a time limit.
    for path in job.pictures:
        with Image.open(path) as picture:  # ultralytics would read the path as a pattern
            (result,) = model.predict(picture, device=device, agnostic_nms=True, verbose=False, **settings)
        yield torch.column_stack([result.boxes.xyxyn, result.boxes.conf]).tolist()
