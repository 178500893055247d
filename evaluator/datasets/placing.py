"""Lays a photo's labels on its pixels."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from evaluator.boxes import areas, as_boxes, within
from evaluator.datasets.header import read_header
from evaluator.datasets.labels import Labelled
from evaluator.errors import DataError
from evaluator.photo import Photo


def placed(path: Path, labelled: Labelled, cracks: Collection[str], exif: str) -> Photo:
    """The photo with its crack boxes, and as yet no tags."""
    header = read_header(path)
    numbers = [index for index, mark in enumerate(labelled.marks) if mark.name in cracks]
    sizes = {"upright": header.size[::-1] if header.orientation >= 5 else header.size, "stored": header.size}
    readings = [
        name for name, size in sizes.items() if labelled.size in (None, size) and exif in ("auto", name)
    ]
    if not readings:
        size = sizes.get(exif, sizes["upright"])
        raise DataError(f"{labelled.file}: is for {labelled.size} pixels, but {path.name} has {size}")
    if len(readings) == 2 and header.orientation > 1 and numbers:
        raise DataError(
            f"{labelled.file}: {path.name} has an EXIF rotation, and nothing tells whether the boxes were "
            "drawn before or after it; set labels.exif to upright or stored"
        )
    width, height = sizes[readings[0]]
    boxes = as_boxes([labelled.marks[index].corners for index in numbers])
    if labelled.in_fractions:
        boxes *= [width, height, width, height]
    # A level or upright crack may have been labelled with a line.
    lacking = np.maximum(1 - (boxes[:, 2:] - boxes[:, :2]), 0) / 2
    boxes = within(boxes + np.hstack([-lacking, lacking]), (0, 0, width, height))
    if outside := np.flatnonzero(areas(boxes) == 0).tolist():
        raise DataError(
            f"{labelled.file}: object {numbers[outside[0]] + 1} lies outside {path.name} ({width}x{height})"
        )
    upright = readings[0] == "upright"
    return Photo(
        path.stem, path, width, height, boxes, upright, coco_id=labelled.coco_id, capture=header.capture
    )
