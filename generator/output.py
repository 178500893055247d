"""A batch on disk: an ordinary Pascal VOC dataset."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

from generator.labels import Labels

Row = dict[str, str | int | float]


class BatchFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.request = root / "request.json"
        self.log = root / "blender.log"
        self.metadata = root / "metadata.csv"  # written last: the batch is whole once it exists

    def flight(self, index: int) -> Path:
        return self.root / "flights" / f"{index:06d}.json"

    def create(self) -> None:
        for name in ("JPEGImages", "Annotations", "SegmentationObject", "flights"):
            (self.root / name).mkdir(exist_ok=True)

    def write_frame(self, stem: str, picture: Image.Image, labels: Labels) -> None:
        picture.save(self.root / "JPEGImages" / f"{stem}.jpg", quality=92)
        Image.fromarray(labels.mask).save(self.root / "SegmentationObject" / f"{stem}.png")
        _annotation(stem, picture, labels).write(self.root / "Annotations" / f"{stem}.xml")

    def finish_flight(self, index: int, rows: list[Row]) -> None:
        partial = self.flight(index).with_suffix(".partial")
        partial.write_text(json.dumps(rows))
        partial.replace(self.flight(index))

    def finish(self, flights: int) -> None:
        rows = [row for index in range(flights) for row in json.loads(self.flight(index).read_bytes())]
        partial = self.metadata.with_suffix(".partial")
        with partial.open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(sorted(rows, key=lambda row: row["image"]))
        partial.replace(self.metadata)


def _annotation(stem: str, picture: Image.Image, labels: Labels) -> ElementTree.ElementTree:
    def add(parent: ElementTree.Element, tag: str, **children: object) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for name, value in children.items():
            ElementTree.SubElement(element, name).text = str(value)
        return element

    root = ElementTree.Element("annotation")
    add(root, "filename").text = f"{stem}.jpg"
    add(root, "size", width=picture.width, height=picture.height, depth=3)
    for crack, (left, top, right, bottom) in zip(labels.cracks, labels.boxes, strict=True):
        sampled = {"thickness_mm": round(crack.thickness_mm, 2), "depth_mm": round(crack.depth_mm, 2)}
        item = add(root, "object", name="crack", difficult=0, **sampled)
        add(item, "bndbox", xmin=left + 1, ymin=top + 1, xmax=right, ymax=bottom)
    ElementTree.indent(root)
    return ElementTree.ElementTree(root)
