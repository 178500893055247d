"""An exported detector. It needs no torch, so it starts at once."""

import os
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from pydantic import ValidationError

from evaluator.boxes import Floats, from_xywh, to_xywh
from evaluator.photo import Photo
from evaluator.pictures import cut, decoded
from evaluator.predictions import MOST_DETECTIONS, Detections
from evaluator.stitching import stitched
from evaluator.text import check_size
from loop.detector.jobs import LEAST_SCORE, MOST_OVERLAP, Card
from loop.detector.process import placed
from loop.errors import UsageError
from loop.records import FORMAT

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when it is imported
import onnxruntime

_GREY = 114


class FieldModel:
    """Threads may share it."""

    def __init__(self, path: Path) -> None:
        check_size(path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # a photo for each core is faster
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no common class
            raise UsageError(f"{path}: not readable as an ONNX model: {error}") from error
        stored = self._session.get_modelmeta().custom_metadata_map
        try:
            self.card = Card.model_validate_json(stored.get("crackloop", ""))
        except ValidationError as error:
            raise UsageError(f"{path}: was not written by `crackloop export`") from error
        if self.card.format != FORMAT:
            raise UsageError(f"{path}: has format {self.card.format}; this crackloop reads format {FORMAT}")
        self._stride, self._needs_nms = int(stored["stride"]), stored["end2end"] != "True"

    def pixels(self, photo: Photo, least_px: int = 0) -> Image.Image:
        return decoded(photo, max(least_px, photo.long_side * self.card.scale.factor(photo)))

    def detect(self, photo: Photo, pixels: Image.Image) -> Detections:
        """In the photo's own pixels."""
        scale, tiles = self.card.scale, []
        for window in (windows := scale.windows(photo)):
            rows = self.candidates(cut(pixels, photo.whole, window, scale.size_px))
            if self._needs_nms:
                rows = rows[
                    np.array(cv2.dnn.NMSBoxes(to_xywh(rows[:, :4]), rows[:, 4], 0, MOST_OVERLAP), int)
                ]
            tiles.append(placed(rows[:MOST_DETECTIONS].clip(0, 1), window))
        return stitched(windows, tiles) if len(tiles) > 1 else tiles[0]

    def candidates(self, picture: Image.Image) -> Floats:
        """Before overlapping ones are dropped: corners as fractions of the picture, then the score."""
        size = np.array(picture.size)
        before, after = -size % self._stride // 2, (-size % self._stride + 1) // 2
        padded = np.pad(
            np.asarray(picture), [*zip(before[::-1], after[::-1], strict=True), (0, 0)], constant_values=_GREY
        )
        (output,) = self._session.run(None, {"images": padded.transpose(2, 0, 1)[None] / np.float32(255)})[0]
        rows = (output.T if self._needs_nms else output)[:, :5].astype(float)
        rows = rows[rows[:, 4] > LEAST_SCORE]
        if self._needs_nms:
            rows[:, :4] = from_xywh(np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]]))
        rows[:, :4] = (rows[:, :4] - np.tile(before, 2)) / np.tile(size, 2)
        return np.asarray(rows)
