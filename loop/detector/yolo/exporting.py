"""A checkpoint as ONNX."""

import onnx
from ultralytics import YOLO

from loop.detector.jobs import Export
from loop.detector.yolo.checkpoints import plainly_named

_PRIVATE = ("date", "description", "args")  # they differ from export to export, or may name paths


def export(job: Export) -> None:
    """For any height and width, since the original pads a picture only to its stride."""
    original = YOLO(plainly_named(job.weights), task="detect")
    size_px = job.card.scale.size_px
    model = onnx.load(
        original.export(format="onnx", imgsz=size_px, dynamic=True, simplify=False, device="cpu")
    )
    kept = {each.key: each.value for each in model.metadata_props if each.key not in _PRIVATE}
    onnx.helper.set_model_props(model, kept | {"crackloop": job.card.model_dump_json()})
    job.out.write_bytes(model.SerializeToString())
