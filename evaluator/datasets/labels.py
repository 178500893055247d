"""What every format's reader yields."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from evaluator.errors import Remarks

Size = tuple[int, int]


@dataclass(slots=True)
class Mark:
    """A labelled object of any class."""

    name: str
    corners: list[float]  # pixel edges from 0: left, top, right and bottom
    tags: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Labelled:
    """One photo's labels, as its file gives them."""

    file: Path
    marks: list[Mark] = field(default_factory=list)
    size: Size | None = None  # of the picture on which they were drawn
    in_fractions: bool = False  # of that picture, not in pixels
    tags: dict[str, str] = field(default_factory=dict)
    coco_id: int | str | None = None


@dataclass
class Labels:
    by_photo: dict[Path, Labelled | None]  # None where the file is broken
    declared: set[str] = field(default_factory=set)  # classes, whether used or not
    categories: dict[int, str] = field(default_factory=dict)  # COCO's ids
    splits: dict[Path, str] = field(default_factory=dict)  # by photo, where a list or a file name gives them

    @classmethod
    def from_pairs(
        cls, pairs: dict[Path, Path], read: Callable[[Path], Labelled], remarks: Remarks
    ) -> "Labels":
        return cls({photo: remarks.attempt(read, label) for photo, label in pairs.items()})

    def readable(self) -> dict[Path, Labelled]:
        return {photo: each for photo, each in self.by_photo.items() if each}


def extent(points: Iterable[float]) -> list[float]:
    """The corners around x, y, x, y, ..., in whatever order they come."""
    values = list(points)
    return [min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])]
