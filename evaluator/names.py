"""Finds photos by their names as people type them, and gives each the shortest name that is its own."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from evaluator.text import folded, printable

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:[.,]0+)?")


def parts_of(name: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[\\/]", folded(name)) if part not in ("", ".", ".."))


def _bare(parts: tuple[str, ...]) -> tuple[str, ...]:
    stem, dot, suffix = parts[-1].rpartition(".")
    return (*parts[:-1], stem) if dot + suffix in IMAGE_SUFFIXES else parts


def _unpadded(parts: tuple[str, ...]) -> tuple[str, ...]:
    """Spreadsheets and exporters turn a name of digits into a number."""
    digits = _WHOLE_NUMBER.fullmatch(parts[-1])
    return (*parts[:-1], digits[1]) if digits else parts


def _spellings(name: str) -> list[tuple[str, ...]]:
    parts = parts_of(name) or ("",)
    return [parts, _bare(parts), _unpadded(_bare(parts))]


class Names:
    def __init__(self, paths: Iterable[Path]) -> None:
        # One index for each spelling, from the most exact to the least.
        self._by_name: list[dict[str, list[Path]]] = [defaultdict(list) for _ in range(3)]
        self._by_tail: dict[tuple[int, str], dict[tuple[str, ...], list[Path]]] = {}
        for path in paths:
            for index, parts in zip(self._by_name, _spellings(path.name), strict=True):
                index[parts[-1]].append(path)

    def find(self, name: str) -> list[Path]:
        """The photos that fit best. Folders count only between namesakes, so a stale path does no harm."""
        exact, bare, unpadded = _spellings(name)
        for level, (*folders, last) in (
            (0, exact),
            (1, exact),
            (1, bare),
            (2, unpadded),
        ):  # a stem may end in .jpg
            found = self._by_name[level].get(last, [])
            if len(found) > 1:
                tails = self._tails(level, last)
                fitting = (tails.get(tuple(folders[start:])) for start in range(len(folders)))
                return next(filter(None, fitting), found)
            if found:
                return found
        return []

    def shortest(self, path: Path) -> str:
        """The stem, with as many folders before it as set it apart."""
        for last in (path.stem, path.name):
            for count in range(len(path.parts)):
                name = printable("/".join((*path.parts[-1 - count : -1], last)))
                if self.find(name) == [path]:
                    return name
        return printable(path.as_posix())

    def _tails(self, level: int, last: str) -> dict[tuple[str, ...], list[Path]]:
        if (level, last) not in self._by_tail:
            tails = self._by_tail[level, last] = defaultdict(list)
            for path in self._by_name[level][last]:
                folders = parts_of(str(path.parent))
                for start in range(len(folders)):
                    tails[folders[start:]].append(path)
        return self._by_tail[level, last]
