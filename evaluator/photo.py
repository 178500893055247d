"""A labelled photo."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evaluator.boxes import Boxes, Floats, Window, grown
from evaluator.vocabulary import KINDS, UNKNOWN

Tags = tuple[str, str]  # structure, surface
Detail = NDArray[np.int8]


@dataclass(frozen=True, slots=True)
class Capture:
    """From EXIF."""

    camera: str = ""
    time: datetime | None = None
    place_deg: tuple[float, float] | None = None  # latitude, longitude


@dataclass(frozen=True, slots=True)
class Piece:
    """A small copy of the photo or of a part of it."""

    window: Window
    path: Path


@dataclass(frozen=True, eq=False, slots=True)
class Photo:
    id: str  # the file's stem, after as many folders as set it apart
    path: Path
    width: int
    height: int
    boxes: Boxes
    labelled: Boxes | None = field(default=None, kw_only=True)  # before they were expanded
    upright: bool = True  # whether the labels were drawn after EXIF rotation
    structure: str = UNKNOWN
    surface: str = UNKNOWN
    box_tags: tuple[Tags, ...] = ()  # empty if every box has the photo's
    proposed: tuple[str, ...] = ()  # the kinds of tag that are model-labelled
    group: str | None = None
    split: str | None = None
    role: str | None = None  # as fixed in a table
    source: int = 0
    coco_id: int | str | None = None
    capture: Capture = Capture()
    # Known once the pixels have been examined:
    digest: str = ""  # of the file's bytes
    detail: Detail | None = None  # by which copies are recognised
    traits: Floats | None = None  # (boxes, TRAITS)
    pieces: tuple[Piece, ...] = ()  # a preview, then what the detector sees

    @property
    def long_side(self) -> int:
        return max(self.width, self.height)

    @property
    def whole(self) -> Window:
        return 0, 0, self.width, self.height

    @property
    def tiles(self) -> tuple[Piece, ...]:
        return self.pieces[1:]

    @property
    def tags_by_box(self) -> tuple[Tags, ...]:
        return self.box_tags or ((self.structure, self.surface),) * len(self.boxes)

    @property
    def own_tags(self) -> set[Tags]:
        """Where its false alarms count: under its own tags, and for a kind that it lacks, its boxes'."""
        return {
            (
                structure if self.structure == UNKNOWN else self.structure,
                surface if self.surface == UNKNOWN else self.surface,
            )
            for structure, surface in self.box_tags or [(UNKNOWN, UNKNOWN)]
        }

    def closest_piece(self, box: Sequence[float]) -> Piece | None:
        """The narrowest that holds the box."""
        holding = (
            each for each in self.pieces if np.all(np.subtract(box, each.window) * [1, 1, -1, -1] >= 0)
        )
        return min(holding, key=lambda each: each.window[2] - each.window[0], default=None)

    def given_tag(self, kind: str) -> str | None:
        """The one that a person gave the photo, or all its boxes."""
        tags = {each[KINDS.index(kind)] for each in self.own_tags}
        return None if self.lacks_tag(kind) or len(tags) > 1 else tags.pop()

    def lacks_tag(self, kind: str) -> bool:
        return kind in self.proposed or {each[KINDS.index(kind)] for each in self.own_tags} == {UNKNOWN}

    def expanded(self, pixels: float) -> "Photo":
        """From the boxes as labelled, whatever expansion it had."""
        labelled = self.boxes if self.labelled is None else self.labelled
        return replace(self, boxes=grown(labelled, pixels, self.width, self.height), labelled=labelled)
