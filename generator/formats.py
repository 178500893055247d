"""A finished batch's labels as COCO and YOLO."""

import json
import shutil
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from generator.arrays import Flags
from generator.files import whole_file
from generator.output import BatchFolder


def write_coco(folder: BatchFolder) -> None:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for record in folder.records():
        mask = np.asarray(Image.open(folder.mask(record["image"])))
        height, width = mask.shape
        tags = {name: record[name] for name in ("structure", "surface", "group")}
        images.append(
            {"id": len(images) + 1, "file_name": record["image"], "width": width, "height": height, **tags}
        )
        for number, each in enumerate(record["objects"], start=1):
            left, top, right, bottom = each["box"]
            annotations.append(
                {
                    "id": len(annotations) + 1,  # pycocotools takes 0 for no match
                    "image_id": len(images),
                    "category_id": 1,
                    "iscrowd": 0,
                    "bbox": [left, top, right - left, bottom - top],
                    "area": int((mask == number).sum()),
                    "segmentation": {"size": [height, width], "counts": _runs(mask == number)},
                }
            )
    with whole_file(folder.root / "coco.json") as out:
        out.write_text(
            json.dumps(
                {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "crack"}]}
            )
        )


def write_yolo(folder: BatchFolder) -> None:
    root = folder.root / "yolo"
    for name in ("images", "labels"):
        (root / name).mkdir(parents=True, exist_ok=True)
    for record in folder.records():
        shutil.copyfile(folder.root / "JPEGImages" / record["image"], root / "images" / record["image"])
        size = record["camera"]["width_px"], record["camera"]["height_px"]
        boxes = np.reshape([each["box"] for each in record["objects"]], (-1, 2, 2)) / size
        lines = [
            "0 {:.6f} {:.6f} {:.6f} {:.6f}\n".format(*(low + high) / 2, *high - low) for low, high in boxes
        ]
        (root / "labels" / record["image"]).with_suffix(".txt").write_text("".join(lines))
    (root / "data.yaml").write_text("train: images\nval: images # put real photos here\nnames: {0: crack}\n")


def _runs(mask: Flags) -> list[int]:
    """COCO's run lengths: down the columns, beginning with a run outside the mask."""
    changes = np.flatnonzero(np.diff(mask.ravel(order="F"), prepend=False))
    return [int(each) for each in np.diff([0, *changes, mask.size])]


FORMATS: dict[str, Callable[[BatchFolder], None]] = {"coco": write_coco, "yolo": write_yolo}
