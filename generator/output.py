"""A batch on disk: an ordinary Pascal VOC dataset."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from PIL import Image

from generator.arrays import Pixels
from generator.errors import RequestError
from generator.files import whole_file
from generator.labels import Labels
from generator.request import Request

_FOLDERS = ("JPEGImages", "Annotations", "SegmentationObject", "frames", "flights")


class BatchFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.request = root / "request.json"
        self.metadata = root / "metadata.csv"  # written last: the batch is whole once it exists

    def flight(self, index: int) -> Path:
        return self.root / "flights" / f"{index:06d}.csv"

    def mask(self, image: str) -> Path:
        return (self.root / "SegmentationObject" / image).with_suffix(".png")

    def is_free(self) -> bool:
        """Empty, or left by a request that was refused before its first frame."""
        if self.root.is_file():
            return False
        ours = (
            {self.request, *(self.root / name for name in _FOLDERS)}
            if (self.root / "flights").is_dir()
            else set()
        )
        return all(each in ours or each.name == ".partial.request.json" for each in self.root.rglob("*"))

    def begin(self, request: str) -> None:
        self.create()
        with whole_file(self.request) as out:
            out.write_text(request, encoding="utf-8")

    def create(self) -> None:
        for name in reversed(_FOLDERS):
            (self.root / name).mkdir(parents=True, exist_ok=True)

    def read_request(self) -> Request:
        if not self.request.is_file():
            raise RequestError(f"{self.root}: not a batch, for it has no {self.request.name}")
        request = Request.model_validate_json(self.request.read_bytes())
        # A relative path starts at the batch, so that the two can be moved together.
        textures = [
            each.model_copy(update={"colour": self.root / each.colour}) for each in request.photo_textures
        ]
        return request.model_copy(update={"photo_textures": tuple(textures)})

    def records(self) -> Iterator[dict[str, Any]]:
        return (json.loads(path.read_bytes()) for path in sorted(self.root.glob("frames/*.json")))

    def write_frame(self, number: int, picture: Pixels, labels: Labels) -> str:
        """Returns the picture's name."""
        image = f"frame_{number:06d}.jpg"
        Image.fromarray(picture).save(self.root / "JPEGImages" / image, quality=92)
        Image.fromarray(labels.mask).save(self.mask(image), compress_level=1)
        _annotation(image, labels).write((self.root / "Annotations" / image).with_suffix(".xml"))
        return image

    def finish_flight(self, index: int, records: list[dict[str, Any]]) -> None:
        for record in records:
            (self.root / "frames" / record["image"]).with_suffix(".json").write_text(
                json.dumps(record, indent=1)
            )
        columns = [name for name, value in records[0].items() if not isinstance(value, dict | list)]
        with whole_file(self.flight(index)) as out, out.open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(records)

    def finish(self, flights: int) -> None:
        with whole_file(self.metadata) as out, out.open("wb") as stream:
            for index in range(flights):
                header, rows = self.flight(index).read_bytes().split(b"\n", 1)
                stream.write(rows if index else header + b"\n" + rows)


def _annotation(image: str, labels: Labels) -> ElementTree.ElementTree:
    def add(parent: ElementTree.Element, tag: str, **children: object) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for name, value in children.items():
            ElementTree.SubElement(element, name).text = str(value)
        return element

    root = ElementTree.Element("annotation")
    add(root, "filename").text = image
    add(root, "size", width=labels.mask.shape[1], height=labels.mask.shape[0], depth=3)
    for left, top, right, bottom in labels.boxes:
        item = add(root, "object", name="crack", difficult=0)
        add(item, "bndbox", xmin=left + 1, ymin=top + 1, xmax=right, ymax=bottom)
    ElementTree.indent(root)
    return ElementTree.ElementTree(root)
