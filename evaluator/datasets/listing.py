"""The files of a source, and what their folders say about them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from evaluator.errors import DataError, Remarks
from evaluator.names import IMAGE_SUFFIXES
from evaluator.text import folded
from evaluator.vocabulary import SPLITS

MOST_FILES = 5_000_000
_PHOTO_WORDS = {"image", "images", "img", "imgs", "jpegimages", "photo", "photos", "rgb"}
_MASK_WORDS = {
    "mask",
    "masks",
    "gt",
    "groundtruth",
    "segmentation",
    "segmentationclass",
    "segmentationobject",
}
# These mean masks only on their own: `ground floor` and `lab specimens` hold photos.
_LABEL_WORDS = {"lab", "label", "labels", "ground", "truth", "seg", "ann", "annotation", "annotations"}
_LAYOUT_WORDS = (
    _PHOTO_WORDS
    | _MASK_WORDS
    | _LABEL_WORDS
    | {"xml", "xmls", "txt", "data", "obj", "set", "instances", "coco"}
)
_UNREAD_PICTURES = (
    ".heic",
    ".heif",
    ".avif",
    ".gif",
    ".jp2",
    ".jfif",
    ".dng",
    ".cr2",
    ".cr3",
    ".nef",
    ".arw",
)


@cache
def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+", folded(name)))


@cache
def _own_words(name: str) -> tuple[str, ...]:
    """What is left of a name without the words of a layout, so that `train_img` and `train_lab` are one."""
    return tuple(SPLITS.get(word, word) for word in _words(name) if word not in _LAYOUT_WORDS)


def split_named(name: str) -> str | None:
    """`valid`, `train_img` and `instances_val2017` name splits; `load_test` and `test3` do not."""
    words = [word for word in _own_words(name) if not re.fullmatch(r"20\d\d", word)]
    return SPLITS.get(words[0]) if len(words) == 1 else None


class Listing:
    def __init__(self, root: Path, ignore: Sequence[str], remarks: Remarks) -> None:
        self.root, self.remarks, self._depth = root, remarks, len(root.parts)
        self._by_suffix: dict[str, list[Path]] = defaultdict(list)
        ignored = []
        for count, path in enumerate(self._walk()):
            if count >= MOST_FILES:
                raise DataError(f"{root}: holds more than the limit of {MOST_FILES:,} files")
            if ignore and self._is_ignored(path, ignore):
                ignored.append(path)
            else:
                self._by_suffix[path.suffix.lower()].append(path)
        remarks.count("files left out by labels.ignore", ignored)
        remarks.count(
            "pictures left out, for they are not JPEG, PNG, BMP, TIFF or WebP", self.files(*_UNREAD_PICTURES)
        )

    def files(self, *suffixes: str) -> list[Path]:
        return [path for suffix in suffixes for path in self._by_suffix.get(suffix, ())]

    def pictures(self) -> list[Path]:
        return self.files(*IMAGE_SUFFIXES)

    def folders(self, path: Path) -> tuple[str, ...]:
        return path.parts[self._depth : -1]

    def own_folders(self, path: Path) -> list[str]:
        """Those that belong to no layout and name no split."""
        return [folded(name) for name in self.folders(path) if _own_words(name) and not split_named(name)]

    def split(self, path: Path) -> str | None:
        return next(filter(None, map(split_named, self.folders(path))), None)

    def in_mask_folder(self, path: Path) -> bool:
        """By the innermost folder that says either, as in `lab/images/`."""
        for name in reversed(self.folders(path)):
            words, plain = _words(name), not _own_words(name) or split_named(name)
            if _MASK_WORDS.intersection(words) or (plain and _LABEL_WORDS.intersection(words)):
                return True
            if _PHOTO_WORDS.intersection(words):
                break
        return False

    def pair(
        self,
        photos: Collection[Path],
        labels: Collection[Path],
        stem: Callable[[Path], str] = lambda path: path.stem,
    ) -> dict[Path, Path]:
        """Each photo's label file: by name, and among namesakes by folder. Labels left over are problems."""
        by_stem: dict[str, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for photo in photos:
            by_stem[folded(photo.stem)][0].append(photo)
        for label in labels:
            by_stem[folded(stem(label))][1].append(label)
        pairs = {}
        for namesakes in by_stem.values():
            for own, theirs in [namesakes] if max(map(len, namesakes)) == 1 else self._by_place(namesakes):
                if theirs and (twins := next((some for some in (own, theirs) if len(some) > 1), None)):
                    self.remarks.problems.append(f"{twins[1]}: has the same name as {twins[0]}")
                if theirs and not own:
                    self.remarks.problems.append(f"{theirs[0]}: has no photo")
                pairs.update({photo: theirs[0] for photo in own if theirs})
        return pairs

    def _by_place(self, namesakes: tuple[list[Path], list[Path]]) -> list[tuple[list[Path], list[Path]]]:
        places: dict[tuple[str, ...], tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for side, paths in enumerate(namesakes):
            for path in paths:
                places[sum(map(_own_words, self.folders(path)), ())][side].append(path)
        return list(places.values())

    def _is_ignored(self, path: Path, patterns: Sequence[str]) -> bool:
        name = folded("/".join(path.parts[self._depth :]))
        bare = [folded(each).replace("\\", "/").rstrip("/") for each in patterns]
        return any(fnmatchcase(f"/{name}/", f"*/{each}/*") for each in bare)

    def _walk(self) -> Iterator[Path]:
        """Hidden files, such as the `._*` of macOS, and the lock files of open spreadsheets are not data."""

        def unreadable(error: OSError) -> None:
            self.remarks.problems.append(f"{error.filename}: not readable: {error.strerror}")

        def shown(names: list[str]) -> list[str]:
            return sorted(name for name in names if not name.startswith((".", "~$", "__MACOSX", "@eaDir")))

        seen = set()
        for name, inner, files in os.walk(self.root, onerror=unreadable, followlinks=True):
            folder = Path(name)
            if (real := folder.resolve()) in seen:  # a link has led back to it
                inner.clear()
                continue
            seen.add(real)
            inner[:] = shown(inner)
            yield from (folder / file for file in shown(files))
