"""Tables as spreadsheets save them, and CSV files that are safe to open in one."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from evaluator.errors import DataError
from evaluator.text import MOST_LABEL_BYTES, check_size, folded, read_text

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS)
_FORMULA = r"(?=[-=+@\t\r])"
_UNTYPED = re.compile(rf"^'{_FORMULA}|^(\d+)\.0+$")  # what a spreadsheet adds to text and to whole numbers
Row = tuple[int, list[str]]  # the line's number, and its folded cells


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[Row]  # none is empty


def read_tables(path: Path, is_header: Callable[[list[str]], bool]) -> list[Table]:
    """The rows under a header, for each sheet that has one. The separator is the one that reveals it."""

    def under_header(rows: Iterator[Row]) -> Table | None:
        header = next((cells for _, cells in rows if is_header(cells)), None)
        return Table(header, [row for row in rows if row[1] != header]) if header else None

    if path.suffix.lower() in _WORKBOOKS:
        return list(filter(None, map(under_header, _sheets(path))))
    text = read_text(path)
    for separator in ",;\t|":
        if any(is_header(cells) for _, cells in _lines(path, text, separator, strict=False)):
            # Strictly, or an open quote would swallow the rest.
            return list(filter(None, [under_header(_lines(path, text, separator, strict=True))]))
    return []


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """An apostrophe keeps a name that starts like a formula from being run as one."""
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as stream:
        csv.writer(stream).writerows(
            [re.sub(f"^{_FORMULA}", "'", cell) if isinstance(cell, str) else cell for cell in row]
            for row in (header, *rows)
        )


def _cells(row: Iterable[object]) -> list[str]:
    return [_UNTYPED.sub(r"\1", folded(str(cell))) for cell in row]


def _sheets(path: Path) -> list[Iterator[Row]]:
    check_size(path, MOST_LABEL_BYTES)
    try:
        book, merges = CalamineWorkbook.from_path(path), path.suffix.lower() != ".ods"
        sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in book.sheet_names]
        return [_unmerged(sheet, sheet.merged_cell_ranges if merges else []) for sheet in sheets]
    except (CalamineError, OSError) as error:
        raise DataError(f"{path}: not readable as a spreadsheet: {error}") from error


def _unmerged(sheet: CalamineSheet, merged: list[tuple[tuple[int, int], tuple[int, int]]]) -> Iterator[Row]:
    """A cell that is merged down several rows holds for each of them."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return (row for row in enumerate(map(_cells, rows), start=1) if any(row[1]))


def _lines(path: Path, text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if any(cells := _cells(row)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{path}, line {line}: has a quote that is not closed in its cell ({error})"
        ) from error
