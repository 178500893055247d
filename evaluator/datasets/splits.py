"""Text files that list the photos of each split."""

from collections.abc import Sequence
from pathlib import Path

from evaluator.datasets.labels import Labels
from evaluator.errors import Remarks
from evaluator.names import Names
from evaluator.text import folded, read_text
from evaluator.vocabulary import SPLITS


def lists_among(files: Sequence[Path]) -> list[tuple[str, Path]]:
    """`trainval` comes last, for it only fills gaps."""
    splits = [*SPLITS.items(), ("trainval", "trainval")]
    return [(split, path) for name, split in splits for path in files if folded(path.stem) == name]


def listed_photos(path: Path, names: Names, remarks: Remarks) -> list[Path]:
    photos = []
    for line in (remarks.attempt(read_text, path) or "").splitlines():
        if (name := line.strip("\ufeff\x1a \t\"'")) and not name.startswith("#"):
            found = names.find(name) or names.find(name.rsplit(maxsplit=1)[0])
            if len(found) == 1:
                photos += found
            else:
                cause = f"which fits {len(found)} photos; add its folder" if found else "which is no photo"
                remarks.problems.append(f"{path}: lists {name}, {cause}")
    return photos


def apply_lists(
    lists: Sequence[tuple[str, Path]], photos: Sequence[Path], labels: Labels, remarks: Remarks
) -> None:
    if not lists:
        return
    names, splits = Names(photos), dict[Path, str]()
    for split, path in lists:
        for photo in listed_photos(path, names, remarks):
            if split == "trainval":
                splits.setdefault(photo, "train")
            elif splits.setdefault(photo, split) != split:
                remarks.problems.append(f"{path}: {photo.name} is also in the {splits[photo]} list")
    apply_splits(splits, labels, f"is in no list in {lists[0][1].parent}", remarks)


def apply_splits(splits: dict[Path, str], labels: Labels, otherwise: str, remarks: Remarks) -> None:
    labels.splits = splits
    if splits:
        remarks.problems += [f"{photo}: {otherwise}" for photo in labels.by_photo if photo not in splits]
