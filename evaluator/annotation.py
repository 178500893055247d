"""One photo and its Pascal VOC file."""

import hashlib
import math
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

import numpy as np
from PIL import ExifTags, Image
from pydantic import BaseModel, ConfigDict

from evaluator.boxes import areas, as_boxes, clipped
from evaluator.errors import DataError
from evaluator.photo import MOST_PIXELS, Photo

Size = tuple[int, int]


class Conventions(BaseModel):
    """What a source's files cannot say for themselves."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    classes: tuple[str, ...] = ()
    zero_based: bool = False
    exif: Literal["auto", "upright", "stored"] = "auto"


def read_photo(image: Path, label: Path, conventions: Conventions) -> tuple[Photo, list[str]]:
    """The photo with the boxes of every class, and the class of each box."""
    declared, names, corners = _parse(label)
    stored, orientation, digest = _inspect(image)
    turned = stored[::-1] if orientation >= 5 else stored
    sizes = {"upright": turned, "stored": stored}
    readings = [
        name
        for name, size in sizes.items()
        if declared in (None, size) and conventions.exif in ("auto", name)
    ]
    if not readings:
        raise DataError(
            f"{label}: is for {declared} pixels, but {image.name} has {sizes.get(conventions.exif, turned)}"
        )
    if len(readings) == 2 and orientation > 1 and names:
        raise DataError(
            f"{label}: {image.name} has an EXIF rotation, and the size does not tell whether the boxes were "
            "drawn before or after it; set exif to upright or stored"
        )
    width, height = sizes[readings[0]]
    boxes = np.sort(as_boxes(corners).reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    boxes = clipped(boxes + np.array([-1, -1, 0, 0]) + conventions.zero_based, width, height)
    if outside := np.flatnonzero(areas(boxes) == 0).tolist():
        raise DataError(f"{label}: object {outside[0] + 1} lies outside the {width}x{height} photo")
    return Photo(image.stem, image, width, height, boxes, digest, readings[0] == "upright"), names


def _parse(label: Path) -> tuple[Size | None, list[str], list[list[float]]]:
    try:
        root = ElementTree.parse(label).getroot()
    except (ElementTree.ParseError, OSError, ValueError, LookupError) as error:
        raise DataError(f"{label}: not readable as XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise DataError(f"{label}: expected a VOC <annotation>, found <{root.tag}>")

    def number(parent: ElementTree.Element, path: str, default: str = "") -> float:
        text = (parent.findtext(path) or "").strip() or default
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise DataError(f"{label}: expected a number in {path}, found {text!r}")
        return value

    width, height = (round(number(root, f"size/{side}", "0")) for side in ("width", "height"))
    objects = list(root.iter("object"))
    names = [(item.findtext("name") or "").strip().casefold() for item in objects]
    corners = [
        [number(item, f"bndbox/{key}") for key in ("xmin", "ymin", "xmax", "ymax")] for item in objects
    ]
    return (width, height) if width and height else None, names, corners


def _inspect(image: Path) -> tuple[Size, int, str]:
    """Decodes the whole file, so that a broken photo shows now and not at the end of a night."""
    try:
        with image.open("rb") as stream, Image.open(stream) as picture:
            size = picture.size
            if size[0] * size[1] > MOST_PIXELS:
                raise DataError(f"{image}: has more than {MOST_PIXELS // 10**6} megapixels")
            if picture.mode in ("I", "F"):
                raise DataError(f"{image}: has 32-bit pixels of no fixed range; save it with 8 or 16 bits")
            picture.draft(None, (1, 1))
            picture.load()
            # Only now: Pillow turns a TIFF upright by itself, and drops the tag as it loads.
            orientation = picture.getexif().get(ExifTags.Base.Orientation)
            stream.seek(0)
            digest = hashlib.file_digest(stream, "sha256").hexdigest()[:32]
    except (OSError, SyntaxError, ValueError) as error:
        raise DataError(f"{image}: not readable as a picture: {error}") from error
    return size, orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1, digest
