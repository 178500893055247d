"""COCO: one JSON file, or one for each split."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pycocotools import mask

from evaluator.datasets.labels import Labelled, Labels, Mark, extent
from evaluator.datasets.listing import Listing, split_named
from evaluator.datasets.source import Source
from evaluator.errors import DataError, Remarks
from evaluator.names import Names
from evaluator.text import folded, number, read_text
from evaluator.vocabulary import SPLITS, tags_among

Entry = dict[str, Any]


def coco_files(source: Source, listing: Listing) -> list[Path]:
    if source.path.suffix.lower() == ".json":
        return [source.path]
    return [path for path in listing.files(".json") if re.search(r'"images"\s*:\s*\[', read_text(path), re.I)]


def read_coco(source: Source, listing: Listing, photos: Sequence[Path]) -> Labels:
    labels, names = Labels({}), Names(photos)
    for path in coco_files(source, listing):
        with _reading(str(path), listing.remarks):
            _read_file(path, labels, names, listing)
    return labels


def _read_file(path: Path, labels: Labels, names: Names, listing: Listing) -> None:
    remarks = listing.remarks
    document = json.loads(read_text(path), object_hook=lambda entry: {k.lower(): v for k, v in entry.items()})
    annotations, categories = document["annotations"], document.get("categories") or []
    classes = {_key(each["id"]): folded(str(each["name"])) for each in categories}
    labels.categories |= {key: name for key, name in classes.items() if isinstance(key, int)}
    # Roboflow lists the project itself as a category above the real ones.
    labels.declared |= set(classes.values()) - {folded(str(each.get("supercategory"))) for each in categories}
    split = (
        split_named(path.stem) or SPLITS.get(re.split(r"[\W_]", folded(path.stem))[-1]) or listing.split(path)
    )
    by_id: dict[int | str, Labelled] = {}
    for index, image in enumerate(document["images"], start=1):
        with _reading(where := f"{path}: image {index}", remarks):
            width, height = (
                round(number(image.get(side) or 0, f"{where}, {side}")) for side in ("width", "height")
            )
            own = Labelled(path, [], (width, height) if width and height else None, tags=_tags(image))
            own.coco_id = _key(image["id"])
            if by_id.setdefault(own.coco_id, own) is not own:
                raise DataError(f"{path}: two images have the id {own.coco_id}")
            photo = _photo(path, image["file_name"], split, names, listing)
            if other := labels.by_photo.get(photo):
                raise DataError(
                    f"{path}: {photo.name} is also listed in {other.file}; give one file as the data"
                )
            labels.by_photo[photo] = own
            labels.splits.update({photo: split} if split else {})
    for index, each in enumerate(annotations, start=1):
        with _reading(where := f"{path}: annotation {index}", remarks):
            image_id, category = _key(each["image_id"]), _key(each.get("category_id", next(iter(classes), 1)))
            if image_id not in by_id or (classes and category not in classes):
                raise DataError(f"{where}: image {image_id} or category {category} is not listed")
            by_id[image_id].marks.append(
                Mark(classes.get(category, str(category)), _corners(each, where), _tags(each))
            )
    if crowds := sum(str(each.get("iscrowd")) in ("1", "True") for each in annotations):
        remarks.notes.append(f"{path}: {crowds} boxes marked iscrowd count like any other")


def _photo(path: Path, name: str, split: str | None, names: Names, listing: Listing) -> Path:
    found = names.find(f"{path.parent}/{name}")
    if len(found) > 1:
        beside = [each for each in found if each.is_relative_to(path.parent)]
        found = (
            beside if len(beside) == 1 else [each for each in found if listing.split(each) == split] or found
        )
    if len(found) != 1:
        raise DataError(
            f"{path}: lists {name}, which " + (f"fits {len(found)} photos" if found else "is no photo")
        )
    return found[0]


def _corners(annotation: Entry, where: str) -> list[float]:
    if annotation.get("bbox"):
        x, y, width, height = (number(value, f"{where}, bbox") for value in annotation["bbox"])
    elif isinstance(outline := annotation["segmentation"], list):
        return extent(number(value, f"{where}, segmentation") for polygon in outline for value in polygon)
    else:
        runs = mask.frPyObjects(outline, *outline["size"]) if isinstance(outline["counts"], list) else outline
        x, y, width, height = mask.toBbox(runs).tolist()
    return extent([x, y, x + width, y + height])


def _tags(entry: Entry) -> dict[str, str]:
    inner = [
        value for key in ("attributes", "extra", "metadata") if isinstance(value := entry.get(key), dict)
    ]
    return tags_among(field for each in (*inner, entry) for field in each.items())


def _key(value: object) -> int | str:
    """Ids are numbers in one list and text in another."""
    text = str(value).removesuffix(".0")
    return int(text) if text.isdecimal() else text


@contextmanager
def _reading(where: str, remarks: Remarks) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        remarks.problems += error.problems
    except KeyError as error:
        remarks.problems.append(f"{where}: has no {error}")
    except (TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        remarks.problems.append(f"{where}: not readable as COCO: {error}")
