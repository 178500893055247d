"""Pixel masks. Each value or colour but the background is a class, and each patch of it a box."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from evaluator.boxes import Flags
from evaluator.datasets.labels import Labelled, Labels, Mark
from evaluator.datasets.listing import Listing
from evaluator.datasets.source import Source
from evaluator.errors import DataError
from evaluator.pictures import opened

_MASK_ENDING = re.compile(r"[-_. ](mask|gt|label|lab|seg)$", re.IGNORECASE)
_MOST_CLASSES = 16  # more values than this are soft edges or compression noise
_SPECK_PX = 4
_CLEAR = -1


def mask_files(listing: Listing) -> set[Path]:
    """By folder, by the end of the name, or as the PNG beside a JPEG of the same name."""
    pictures = listing.pictures()
    jpegs = {path.with_suffix("") for path in listing.files(".jpg", ".jpeg")}
    stems = Counter(_stem(path).casefold() for path in pictures)
    masks = {path for path in pictures if listing.in_mask_folder(path)}
    if not any(stems[_stem(path).casefold()] > 1 for path in masks) or len(masks) == len(pictures):
        masks = set()  # a folder such as `annotations/` that holds the photos too
    named = {
        path for path in pictures if _MASK_ENDING.search(path.stem) and stems[_stem(path).casefold()] > 1
    }
    return masks | named | {path for path in listing.files(".png") if path.with_suffix("") in jpegs}


def read_masks(source: Source, listing: Listing, photos: Sequence[Path]) -> Labels:
    specks = []

    def read(path: Path) -> Labelled:
        with opened(path) as picture:
            size, classes = picture.size, _classes(picture, path)
        marks = []
        for name, inside in classes.items():
            for rows, columns in _patches(inside, source.mask_join_pct / 100 * max(size)):
                if max(rows.stop - rows.start, columns.stop - columns.start) < _SPECK_PX:
                    specks.append(path)
                else:
                    marks.append(Mark(name, [columns.start, rows.start, columns.stop, rows.stop]))
        return Labelled(path, marks, size)

    labels = Labels.from_pairs(
        listing.pair(photos, sorted(mask_files(listing)), _stem), read, listing.remarks
    )
    listing.remarks.count(f"lone specks under {_SPECK_PX} px in masks, which get no box", specks)
    return labels


def _stem(path: Path) -> str:
    return _MASK_ENDING.sub("", path.stem)


def _classes(picture: Image.Image, path: Path) -> dict[str, Flags]:
    """The background is the commonest value, so white sheets with black cracks read as well."""
    values = _values(picture)
    found, counts = np.unique(values, return_counts=True)
    if picture.format == "JPEG" or len(found) > _MOST_CLASSES:
        return _two_tones(picture, path)
    others = np.delete(found, counts.argmax()).tolist()
    return {_name(value, picture.mode): values == value for value in others if value != _CLEAR}


def _values(picture: Image.Image) -> NDArray[np.int32]:
    if picture.mode in ("L", "I", "F") or picture.mode.startswith("I;16"):
        return np.asarray(picture)
    red, green, blue, alpha = np.moveaxis(np.asarray(picture.convert("RGBA")), -1, 0)
    colours = red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    return np.asarray(np.where(alpha < 128, _CLEAR, colours))


def _name(value: float, mode: str) -> str:
    if mode in ("L", "I", "F") or mode.startswith("I;16"):
        return f"{value:g}"
    return str(int(value) & 255) if value % 0x010101 == 0 else f"#{int(value):06x}"


def _two_tones(picture: Image.Image, path: Path) -> dict[str, Flags]:
    colours = np.asarray(picture.convert("RGB"))
    grey = colours.max(axis=2)
    white_sheet = np.median(grey) > 127
    ink = 255 - colours.min(axis=2) if white_sheet else grey
    square = np.ones((3, 3), np.uint8)
    low, high = cv2.erode(ink, square), cv2.dilate(ink, square)
    # A soft edge passes through the greys; a second class, or a photo, dwells in them.
    dwelling = (low > 48) & (high < 224) & (high - low < 24)
    if dwelling.sum() > 0.1 * (ink > 48).sum() or (picture.format != "JPEG" and ink.max() < 128):
        raise DataError(f"{path}: is not a mask of two tones; save it as a PNG with one value for each class")
    return {"0" if white_sheet else "255": ink > 127}


def _patches(inside: Flags, join_px: float) -> list[tuple[slice, slice]]:
    """Fragments that lie within `join_px` of each other are one crack."""
    near = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 5) <= join_px / 2
    return list(ndimage.find_objects(cv2.connectedComponents(near.view(np.uint8))[1] * inside))
