"""A batch on disk: an ordinary Pascal VOC dataset."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from PIL import Image

from generator.arrays import Pixels
from generator.errors import RequestError
from generator.files import flush, whole_file
from generator.labels import Labels
from generator.request import Request, assign

_FRAME_FILES = {"JPEGImages": ".jpg", "Annotations": ".xml", "SegmentationObject": ".png", "frames": ".json"}
_FOLDERS = (*_FRAME_FILES, "flights")


class BatchFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.request = root / "request.json"
        self._skipped = root / "skipped.json"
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
        image = _name(number)
        Image.fromarray(picture).save(self.root / "JPEGImages" / image, quality=92)
        Image.fromarray(labels.mask).save(self.mask(image), compress_level=1)
        _annotation(image, labels).write((self.root / "Annotations" / image).with_suffix(".xml"))
        return image

    def finish_flight(self, index: int, records: list[dict[str, Any]]) -> None:
        for record in records:
            (self.root / "frames" / record["image"]).with_suffix(".json").write_text(
                json.dumps(record, indent=1)
            )
        flush(*(path for record in records for path in self._files(record["image"])))
        columns = [name for name, value in records[0].items() if not isinstance(value, dict | list)]
        with whole_file(self.flight(index)) as out, out.open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(records)

    def finish(self, flights: int, skipped: Mapping[int, str]) -> None:
        """`skipped` has the cause for each frame that could not be rendered."""
        self._remove(skipped)
        with whole_file(self._skipped) as out:
            out.write_text(json.dumps({_name(frame): skipped[frame] for frame in sorted(skipped)}, indent=1))
        with whole_file(self.metadata) as out, out.open("wb") as stream:
            for path in filter(Path.exists, map(self.flight, range(flights))):
                header, rows = path.read_bytes().split(b"\n", 1)
                stream.write(rows if stream.tell() else header + b"\n" + rows)

    def skipped(self) -> dict[str, str]:
        return dict(json.loads(self._skipped.read_bytes()))

    def remove_frames(self) -> None:
        """The request stays, from which they can be rendered again."""
        request = self.read_request()
        for path in (self.metadata, *map(self.flight, range(len(assign(request))))):
            path.unlink(missing_ok=True)
        self._remove(range(request.count))

    def _remove(self, frames: Iterable[int]) -> None:
        for path in filter(Path.is_file, (path for frame in frames for path in self._files(_name(frame)))):
            path.unlink()

    def _files(self, image: str) -> list[Path]:
        """Its picture, labels, mask and record."""
        return [(self.root / folder / image).with_suffix(suffix) for folder, suffix in _FRAME_FILES.items()]


def _name(frame: int) -> str:
    return f"frame_{frame:06d}.jpg"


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
