"""Pascal VOC, with IDEA's extra fields."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from evaluator.datasets.labels import Labelled, Labels, Mark, extent
from evaluator.datasets.listing import Listing
from evaluator.datasets.source import Source
from evaluator.datasets.splits import apply_lists, lists_among
from evaluator.errors import DataError
from evaluator.text import MOST_LABEL_BYTES, folded, number, read_text
from evaluator.vocabulary import tags_among


def read_voc(source: Source, listing: Listing, photos: Sequence[Path]) -> Labels:
    unboxed = []

    def read(path: Path) -> Labelled:
        root = _parsed(path)
        marks = [
            _mark(item, f"{path}: object {index}", source.zero_based)
            for index, item in enumerate(root.iter("object"), start=1)
        ]
        if not marks and folded(root.findtext(".//damagepresence") or "") == "damage":
            unboxed.append(path)
        width, height = (
            round(_number(root.findtext(f"size/{side}", "").strip() or "0", f"{path}: size/{side}"))
            for side in ("width", "height")
        )
        return Labelled(path, marks, (width, height) if width and height else None, tags=_tags(root))

    labels = Labels.from_pairs(listing.pair(photos, listing.files(".xml")), read, listing.remarks)
    listing.remarks.count(
        "photos said to show damage but with no object, so taken as free of cracks", unboxed
    )
    apply_lists(_lists(listing), photos, labels, listing.remarks)
    return labels


def _lists(listing: Listing) -> list[tuple[str, Path]]:
    """ImageSets/Main, or else ImageSets or the top folder."""
    for ending in (("imagesets", "main"), ("imagesets",), ()):
        files = [
            path
            for path in listing.files(".txt")
            if tuple(map(folded, listing.folders(path)[-len(ending) :])) == ending
        ]
        if lists := lists_among(files):
            return lists
    return []


def _parsed(path: Path) -> Element:
    try:
        root = ElementTree.fromstring(read_text(path, MOST_LABEL_BYTES).strip("\ufeff\0\x1a \t\r\n"))
    except (ElementTree.ParseError, ValueError) as error:
        raise DataError(f"{path}: not readable as XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise DataError(f"{path}: expected a VOC <annotation>, found <{root.tag}>")
    return root


def _mark(item: Element, where: str, zero_based: bool) -> Mark:
    if (box := item.find("bndbox")) is not None:
        keys = "xmin", "ymin", "xmax", "ymax"
        points = [_number(box.findtext(key, ""), f"{where}, {key}") for key in keys]
    else:
        xs, ys = (
            [
                _number(each.text or "", f"{where}, polygon")
                for each in item.iterfind("polygon//*")
                if re.fullmatch(rf"{axis}\d*", each.tag)
            ]
            for axis in "xy"
        )
        if not xs or len(xs) != len(ys):
            raise DataError(f"{where}: has neither a <bndbox> nor a <polygon> of x and y")
        points = [value for point in zip(xs, ys, strict=True) for value in point]
    left, top, right, bottom = (value + zero_based for value in extent(points))
    return Mark(folded(item.findtext("name", "")), [left - 1, top - 1, right, bottom], _tags(item))


def _number(text: str, where: str) -> float:
    """Some tools write a decimal comma. No corner is written with a comma between its thousands."""
    return number(text.strip().replace(",", "."), where)


def _tags(element: Element) -> dict[str, str]:
    """From attributes, from children and theirs, and from CVAT's list of names and values."""
    children = [inner for each in element if each.tag != "object" for inner in each.iter()]
    listed = [
        (each.findtext("name", ""), each.findtext("value")) for each in children if each.tag == "attribute"
    ]
    return tags_among([*element.items(), *((each.tag, each.text) for each in children), *listed])
