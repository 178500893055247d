"""Gives each photo and box its tags, from whichever place says most about it."""

from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evaluator.datasets.labels import Labelled
from evaluator.datasets.listing import Listing
from evaluator.datasets.source import Source
from evaluator.datasets.tag_tables import Key, TableTags
from evaluator.photo import Photo
from evaluator.text import folded
from evaluator.vocabulary import KINDS, SPLITS, UNKNOWN, mapped, usual_name


@dataclass
class Tagger:
    source: Source
    listing: Listing
    splits: Mapping[Path, str]
    tables: Sequence[TableTags]  # the first wins

    def __post_init__(self) -> None:
        self.elements: dict[str, str] = {}  # those met, and their surfaces
        self._renamed: dict[tuple[str, str], str] = {}

    def tagged(self, photo: Photo, labelled: Labelled, cracks: Collection[str]) -> Photo:
        path, source = photo.path, self.source
        fixed = {kind: folded(value) for kind in KINDS if (value := getattr(source, kind))}
        tags = self._merged(*self._rows((path, None)), labelled.tags, self._from_folders(path), fixed)
        proposed = {kind: word for each in self.tables for kind, word in each.proposed.get(path, {}).items()}
        proposed = {kind: word for kind, word in self._merged(proposed).items() if kind not in tags}
        own = dict.fromkeys(KINDS, UNKNOWN) | proposed | tags
        boxes = [
            own | self._merged(*self._rows((path, number)), mark.tags)
            for number, mark in enumerate(labelled.marks, start=1)
            if mark.name in cracks
        ]
        split = (
            source.split
            or SPLITS.get(own.get("split", ""))
            or self.splits.get(path)
            or self.listing.split(path)
        )
        return replace(
            photo,
            structure=own["structure"],
            surface=own["surface"],
            box_tags=tuple((each["structure"], each["surface"]) for each in boxes),
            proposed=tuple(proposed),
            group=own.get("group"),
            split=split,
            role=own.get("role"),
        )

    def _rows(self, key: Key) -> list[dict[str, str]]:
        return [each.given[key] for each in self.tables if key in each.given]

    def _from_folders(self, path: Path) -> dict[str, str]:
        folders = self.listing.own_folders(path)
        if self.source.folders:
            return dict(zip(self.source.folders, folders, strict=False))
        return {
            kind: name
            for kind in KINDS
            for folder in folders
            if (name := mapped(folder, self._map(kind)) or usual_name(kind, folder))
        }

    def _merged(self, *layers: dict[str, str]) -> dict[str, str]:
        """The first layer wins, and the user's maps rename what they give."""
        return dict(ChainMap(*(self._named(each) for each in layers if each)))

    def _named(self, tags: dict[str, str]) -> dict[str, str]:
        named = tags | {kind: self._rename(kind, tags[kind]) for kind in KINDS if kind in tags}
        if (element := tags.get("element")) and "surface" not in tags:
            if element not in self.elements:
                self.elements[element] = (
                    mapped(element, self.source.surfaces) or usual_name("surface", element) or element
                )
            named["surface"] = self.elements[element]
        return named

    def _rename(self, kind: str, word: str) -> str:
        if (kind, word) not in self._renamed:
            self._renamed[kind, word] = mapped(word, self._map(kind)) or word
        return self._renamed[kind, word]

    def _map(self, kind: str) -> dict[str, str]:
        return self.source.surfaces if kind == "surface" else self.source.structures
