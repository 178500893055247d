"""Reads a Pascal VOC dataset, real or rendered. It never writes to it."""

from collections import Counter
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from evaluator.annotation import Conventions, read_photo
from evaluator.errors import DataError
from evaluator.metadata import IMAGE_SUFFIXES, folded, read_splits, read_tags
from evaluator.photo import UNKNOWN, Photo

_T = TypeVar("_T")


@dataclass(frozen=True)
class Dataset:
    root: Path
    photos: list[Photo]
    notes: list[str]  # what the user should know, though it stops nothing


class _Problems(list[str]):
    """Gathers every problem, so that the user can mend them all in one go."""

    def attempt(self, read: Callable[..., _T], *arguments: object) -> _T | None:
        try:
            return read(*arguments)
        except DataError as error:
            self.extend(error.problems)
            return None


def read_dataset(root: Path, conventions: Conventions | None = None) -> Dataset:
    conventions, problems = conventions or Conventions(), _Problems()
    folders = [_child(root, name) for name in ("jpegimages", "annotations")]
    if not all(folders):
        raise DataError(f"{root}: expected a Pascal VOC folder, which holds JPEGImages/ and Annotations/")
    images, labels = _files(folders[0], IMAGE_SUFFIXES, problems), _files(folders[1], [".xml"], problems)
    if not images:
        raise DataError(f"{folders[0]}: holds no pictures ({', '.join(IMAGE_SUFFIXES)})")
    problems += [f"{labels[key]}: has no photo" for key in labels if key not in images]
    problems += [
        f"{images[key]}: has no XML file; a photo without cracks needs one with no objects"
        for key in images
        if key not in labels
    ]
    keys = [key for key in images if key in labels]
    with ThreadPoolExecutor() as pool:
        read = list(
            pool.map(lambda key: problems.attempt(read_photo, images[key], labels[key], conventions), keys)
        )
    metadata = _child(root, "metadata.csv")
    tags = problems.attempt(read_tags, metadata) if metadata else None
    if tags is not None and not tags.keys() & images.keys():
        problems.append(f"{metadata}: no row names a photo in {folders[0]}")
    splits = _splits(root, images, problems)
    counts = Counter(name for each in read if each for name in each[1])
    cracks = problems.attempt(_crack_classes, root, counts, conventions) or set()
    if problems:
        raise DataError(*sorted(problems))

    photos = []
    for key, (photo, names) in zip(keys, filter(None, read), strict=True):
        own = (tags or {}).get(key, {})
        photos.append(
            replace(
                photo,
                boxes=photo.boxes[[name in cracks for name in names]],
                structure=own.get("structure", UNKNOWN),
                surface=own.get("surface", UNKNOWN),
                group=own.get("group"),
                split=splits.get(key),
            )
        )
    notes = [
        f"{count} boxes of class {name!r} are not cracks"
        for name, count in counts.items()
        if name not in cracks
    ]
    if untagged := [key for key in keys if key not in (tags or {})]:
        notes.append(
            f"{len(untagged)} photos have no row in metadata.csv, such as {images[untagged[0]].name}"
        )
    if strays := [key for key in tags or {} if key not in images]:
        notes.append(f"{len(strays)} rows of metadata.csv name no photo, such as {strays[0]}")
    return Dataset(root, photos, notes)


def _child(folder: Path | None, name: str) -> Path | None:
    entries = sorted(folder.iterdir()) if folder and folder.is_dir() else []
    return next((entry for entry in entries if entry.name.casefold() == name), None)


def _files(folder: Path | None, suffixes: Collection[str], problems: _Problems) -> dict[str, Path]:
    """By folded stem. Hidden files, such as the `._*` of macOS, are not data."""
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")) if folder else []:
        hidden = folder and any(part.startswith(".") for part in path.relative_to(folder).parts)
        if (
            path.suffix.lower() in suffixes
            and not hidden
            and found.setdefault(folded(path.stem), path) != path
        ):
            problems.append(f"{path}: has the same name as {found[folded(path.stem)]}")
    return found


def _splits(root: Path, images: dict[str, Path], problems: _Problems) -> dict[str, str]:
    sets = _child(root, "imagesets")
    folder = _child(sets, "main") or sets
    splits = problems.attempt(read_splits, _files(folder, [".txt"], problems)) or {}
    if splits:
        problems += [f"{folder}: lists {key}, which is no photo" for key in splits if key not in images]
        problems += [f"{images[key]}: is in no list in {folder}" for key in images if key not in splits]
    return splits


def _crack_classes(root: Path, found: Collection[str], conventions: Conventions) -> set[str]:
    """The chosen classes; else the only class; else the one called crack."""
    chosen = {name.strip().casefold() for name in conventions.classes}
    if missing := chosen.difference(found):
        raise DataError(f"{root}: has no class {min(missing)!r}, only {sorted(found)}")
    if chosen or len(found) < 2:
        return chosen or set(found)
    alike = {name for name in found if "crack" in name}
    if alike and alike <= {"crack", "cracks"}:
        return alike
    raise DataError(f"{root}: has the classes {sorted(found)}; set classes to those that are cracks")
