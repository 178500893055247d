"""The text files beside a dataset: metadata.csv and the split lists."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from evaluator.errors import DataError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
_TAGS = ("structure", "surface", "group")
_IMAGE_HEADERS = ("image", "file", "filename", "file name", "file_name", "photo")
_SPLITS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


def folded(text: str) -> str:
    """The same for all the ways in which people type one name."""
    spaced = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return "".join(filter(str.isprintable, spaced))


def photo_key(name: str) -> str:
    """Identifies a photo by a name typed with or without its folder and extension."""
    path = PureWindowsPath(folded(name))
    return path.stem if path.suffix in IMAGE_SUFFIXES else path.name


def read_tags(path: Path) -> dict[str, dict[str, str]]:
    """The non-empty tags of each photo, by its key."""
    header, rows = _table(path)
    column = next(header.index(name) for name in _IMAGE_HEADERS if name in header)
    if doubled := [tag for tag in _TAGS if header.count(tag) > 1]:
        raise DataError(f"{path}: has two columns named {doubled[0]}")
    tags: dict[str, dict[str, str]] = {}
    problems = []
    for line, cells in rows:
        values = {name: cell for name, cell in zip(header, cells, strict=False) if name in _TAGS and cell}
        if any(cells[len(header) :]):
            problems.append(f"{path}, line {line}: has more cells than the header")
        elif not any(cells[column : column + 1]):
            problems.append(f"{path}, line {line}: names no image")
        elif tags.setdefault(photo_key(cells[column]), values) != values:
            problems.append(f"{path}, line {line}: gives {cells[column]} other tags than an earlier line")
    if problems:
        raise DataError(*problems)
    return tags


def read_splits(lists: dict[str, Path]) -> dict[str, str]:
    """The split of each listed photo, by its key. `lists` holds the files by their folded stem."""
    splits: dict[str, str] = {}
    problems = []
    for name, split in _SPLITS.items():
        for key in _listed(lists.get(name)):
            if splits.setdefault(key, split) != split:
                problems.append(f"{lists[name]}: {key} is also in the {splits[key]} list")
    if problems:
        raise DataError(*problems)
    return dict.fromkeys(_listed(lists.get("trainval")), "train") | splits


def _listed(path: Path | None) -> list[str]:
    return [photo_key(line) for line in _text(path).splitlines() if line.strip()] if path else []


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (UnicodeDecodeError, OSError) as error:
        raise DataError(f"{path}: not readable as UTF-8 text; save it as UTF-8 ({error})") from error


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header and the numbered, non-empty rows. The separator is the one that reveals a header."""
    text = _text(path)
    for separator in ",;\t|":
        rows = _rows(path, text, separator, strict=False)
        if header := next((row for row in rows if _is_header(row[1])), None):
            rows = _rows(path, text, separator, strict=True)  # or an open quote would swallow the rest
            return header[1], [row for row in rows if row[0] > header[0] and row[1] != header[1]]
    raise DataError(f"{path}: found no header with `image` and at least one of {', '.join(_TAGS)}")


def _is_header(cells: list[str]) -> bool:
    return bool(set(cells) & set(_IMAGE_HEADERS) and set(cells) & set(_TAGS))


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if any(cells := [folded(cell) for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{path}, line {line}: has a quote that is not closed in its cell ({error})"
        ) from error
