"""YOLO boxes and polygons, with or without data.yaml. Nothing in that file is ever run."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from evaluator.datasets.labels import Labelled, Labels, Mark, extent
from evaluator.datasets.listing import Listing
from evaluator.datasets.source import Source
from evaluator.datasets.splits import apply_lists, apply_splits, listed_photos, lists_among
from evaluator.errors import DataError
from evaluator.names import Names, parts_of
from evaluator.text import MOST_LABEL_BYTES, folded, number, read_text
from evaluator.vocabulary import SPLITS

YAML_SUFFIXES = (".yaml", ".yml")
_CLASS_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")
_MOST_FRACTION = 1.5  # tools overshoot the edge a little; more than this is in pixels


def read_yolo(source: Source, listing: Listing, photos: Sequence[Path]) -> Labels:
    remarks, stems = listing.remarks, {folded(photo.stem) for photo in photos}
    path, settings = _data_yaml(source, listing)
    files = [each for each in listing.files(".txt") if folded(each.stem) in stems or _holds_boxes(each)]
    pairs = listing.pair(photos, files)
    names = _class_names(settings, listing)
    labels = Labels.from_pairs(pairs, partial(_read, names=names), remarks)
    labels.declared = set(names.values())
    if path:
        splits = _splits(path, settings, listing, photos)
        apply_splits(splits, labels, f"is in no split of {path}", remarks)
    else:
        top = [each for each in listing.files(".txt") if not listing.folders(each)]
        apply_lists(lists_among(top), photos, labels, remarks)
    return labels


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.load(read_text(path, MOST_LABEL_BYTES), yaml.BaseLoader)  # every value stays text
    except yaml.YAMLError as error:
        raise DataError(f"{path}: not readable as YAML: {' '.join(str(error).split())}") from error
    return {folded(key): value for key, value in settings.items()} if isinstance(settings, dict) else {}


def _data_yaml(source: Source, listing: Listing) -> tuple[Path | None, dict[str, Any]]:
    files = [source.path] if source.path.suffix.lower() in YAML_SUFFIXES else listing.files(*YAML_SUFFIXES)
    read = {path: listing.remarks.attempt(read_yaml, path) or {} for path in files}
    found = [path for path, settings in read.items() if settings.keys() & {"names", "train"}]
    if len(found) > 1:
        raise DataError(f"{listing.root}: holds both {found[0]} and {found[1]}; give one of them as the data")
    return (found[0], read[found[0]]) if found else (None, {})


def _class_names(settings: dict[str, Any], listing: Listing) -> dict[str, str]:
    names = settings.get("names")
    if not names:
        files = [each for each in listing.files(".txt", ".labels") if folded(each.name) in _CLASS_LISTS]
        lists = {
            tuple(filter(None, map(folded, read_text(each).splitlines()))): each
            for each in files + listing.files(".names")
        }
        if len(lists) > 1:
            first, second, *_ = lists.values()
            raise DataError(f"{second}: lists other classes than {first}; read their folders as two sources")
        names = next(iter(lists), ())
    numbered = (
        names.items() if isinstance(names, dict) else enumerate([names] if isinstance(names, str) else names)
    )
    return {str(index): folded(str(name)) for index, name in numbered}


def _holds_boxes(path: Path) -> bool:
    """Tells a label file that has lost its photo from a README or a list."""
    return bool(re.match(r"\s*\d+([ \t,;]+-?[\d.]+){4}", read_text(path, MOST_LABEL_BYTES)))


def _read(path: Path, names: dict[str, str]) -> Labelled:
    marks = []
    for index, line in enumerate(read_text(path, MOST_LABEL_BYTES).splitlines(), start=1):
        if text := folded(line.partition("#")[0]):
            marks.append(_mark(text, f"{path}, line {index}", names))
    return Labelled(path, marks, in_fractions=True)


def _mark(text: str, where: str, names: dict[str, str]) -> Mark:
    cells = [cell for cell in re.split(r",?[\s;]+", text) if cell]
    cells = [cell.replace(",", ".") for cell in cells] if len(cells) > 1 else text.rstrip(",").split(",")
    kind, *values = (number(cell, where) for cell in cells)
    if len(values) < 4 or len(values) % 2:
        raise DataError(f"{where}: expected a class and 4 numbers or a polygon, found {len(cells)} in all")
    if max(map(abs, values)) > _MOST_FRACTION:
        raise DataError(f"{where}: expected fractions from 0 to 1, found {max(values, key=abs):g}")
    if kind < 0 or not kind.is_integer() or (names and f"{kind:.0f}" not in names):
        raise DataError(
            f"{where}: there is no class {kind:g}" + (f" among the {len(names)} named" if names else "")
        )
    if len(values) == 4:
        x, y, width, height = values
        values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    return Mark(names.get(f"{kind:.0f}", f"{kind:.0f}"), extent(values))


def _splits(
    path: Path, settings: dict[str, Any], listing: Listing, photos: Sequence[Path]
) -> dict[Path, str]:
    """A folder that is named twice, as in `val: train/images`, goes to the first of train, val and test."""
    splits: dict[Path, str] = {}
    for key, split in SPLITS.items():
        given = settings.get(key) or []
        for entry in map(str, given if isinstance(given, list) else [given]):
            if folded(entry) in ("null", "~"):
                continue
            if entry.lower().endswith(".txt"):
                lists = _under(entry, listing.files(".txt"), listing)
                members = [
                    photo for each in lists for photo in listed_photos(each, Names(photos), listing.remarks)
                ]
            else:
                members = _under(entry, photos, listing)
            if not members:
                listing.remarks.notes.append(f"{path}: {key} is {entry}, where there is no photo")
            splits = dict.fromkeys(members, split) | splits
    return splits


def _under(entry: str, files: Sequence[Path], listing: Listing) -> list[Path]:
    """Entries start with `../` or with another machine's folders, so the longest end that fits is taken."""
    wanted = parts_of(entry)
    places = ["/".join(("", *map(folded, (*listing.folders(file), file.name)), "")) for file in files]
    for start in range(len(wanted)):
        ending = "/".join(("", *wanted[start:], ""))
        found = [file for file, place in zip(files, places, strict=True) if place.startswith(ending)]
        if not found and not start:  # not once cut short: `test/images` would take in every split's `images`
            found = [file for file, place in zip(files, places, strict=True) if ending in place]
        if found:
            return found
    return [] if wanted else list(files)
