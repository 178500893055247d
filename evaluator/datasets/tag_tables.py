"""Tables that give photos, or single boxes, their tags, groups, splits and roles."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from evaluator.errors import DataError, Remarks
from evaluator.names import Names
from evaluator.tables import TABLE_SUFFIXES, Table, read_tables
from evaluator.text import folded
from evaluator.vocabulary import FIELDS, KINDS, ROLES, SPLITS, heading, is_blank

MODEL_LABELLED = "model-labelled {}"  # a tag is the model's for as long as it equals the cell under this
_IMAGE = (
    "image",
    "file",
    "filename",
    "imagename",
    "imagefile",
    "imageid",
    "imagepath",
    "path",
    "photo",
    "name",
)
_TAGS = FIELDS | {"role": ("role",)}
_COLUMNS = _TAGS | {"image": _IMAGE, "box": ("box",)}
_COLUMNS |= {MODEL_LABELLED.format(kind): (heading(MODEL_LABELLED.format(kind)),) for kind in KINDS}
Key = tuple[Path, int | None]  # a photo, and the number of an object in its label file


@dataclass
class TableTags:
    """What some tables say together. They must agree."""

    given: dict[Key, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    proposed: dict[Path, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def read(self, path: Path, names: Names, remarks: Remarks, required: bool = True) -> None:
        tables = read_tables(path, _is_header)
        if not tables:
            cause = f"{path}: found no header with `image` and at least one of {', '.join(_TAGS)}"
            (remarks.problems if required else remarks.notes).append(cause)
        rows = [row for table in tables for row in _rows(path, table, remarks)]
        strays = []
        for where, values in rows:
            if found := names.find(values["image"]):
                remarks.attempt(self._add, where, values, found)
            else:
                strays.append(values["image"])
        if rows and len(strays) == len(rows):
            raise DataError(f"{path}: no row names a photo; the first is {strays[0]}")
        remarks.count(f"rows of {path} that name no photo", strays)

    def _add(self, where: str, values: dict[str, str], found: list[Path]) -> None:
        if len(found) > 1:
            raise DataError(f"{where}: {values['image']} fits both {found[0]} and {found[1]}; add its folder")
        box = values.get("box", "")
        if box and not (box.isdecimal() and int(box)):
            raise DataError(f"{where}: expected the number of a box, from 1, found {box!r}")
        for name, words in (("split", SPLITS), ("role", ROLES)):
            if name in values and values[name] not in words:
                raise DataError(f"{where}: the {name} is {values[name]!r}, and not one of {', '.join(words)}")
        own = self.given[found[0], int(box) if box else None]
        for name in _TAGS.keys() & values:
            if values.get(MODEL_LABELLED.format(name)) == values[name]:
                self.proposed[found[0]][name] = values[name]
            elif own.setdefault(name, values[name]) != values[name]:
                raise DataError(
                    f"{where}: gives {values['image']} the {name} {values[name]!r}, "
                    f"but an earlier line or table gives {own[name]!r}"
                )


def tables_in(folder: Path) -> list[Path]:
    files = (each for each in sorted(folder.iterdir()) if not each.name.startswith((".", "~$")))
    return [each for each in files if each.suffix.lower() in TABLE_SUFFIXES]


def is_meant_for_tags(path: Path) -> bool:
    return folded(path.stem) in ("metadata", "tags")


def _is_header(cells: list[str]) -> bool:
    headings = set(map(heading, cells))
    return bool(headings.intersection(_IMAGE)) and any(map(headings.intersection, _TAGS.values()))


def _rows(path: Path, table: Table, remarks: Remarks) -> Iterator[tuple[str, dict[str, str]]]:
    headings = list(map(heading, table.header))
    chosen = {
        name: each for name, others in _COLUMNS.items() for each in reversed(others) if each in headings
    }
    if doubled := [each for each in chosen.values() if headings.count(each) > 1]:
        raise DataError(f"{path}: has two columns named {doubled[0]}")
    columns = {name: headings.index(each) for name, each in chosen.items()}
    for line, cells in table.rows:
        values = {name: cells[column] for name, column in columns.items() if column < len(cells)}
        values = {
            name: cell for name, cell in values.items() if cell and (name == "image" or not is_blank(cell))
        }
        if any(cells[len(headings) :]):
            remarks.problems.append(f"{path}, line {line}: has more cells than the header")
        elif "image" in values:
            yield f"{path}, line {line}", values
        elif values:
            remarks.problems.append(f"{path}, line {line}: names no image")
