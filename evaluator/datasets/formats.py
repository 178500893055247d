"""Tells a source's format from its files, and its photos from its other pictures."""

from collections.abc import Callable, Sequence
from pathlib import Path

from evaluator.datasets.coco import coco_files, read_coco
from evaluator.datasets.labels import Labelled, Labels
from evaluator.datasets.listing import Listing
from evaluator.datasets.masks import mask_files, read_masks
from evaluator.datasets.source import Format, Source
from evaluator.datasets.voc import read_voc
from evaluator.datasets.yolo import YAML_SUFFIXES, read_yaml, read_yolo
from evaluator.errors import DataError, Remarks
from evaluator.names import IMAGE_SUFFIXES
from evaluator.text import folded

_READERS: dict[Format, Callable[[Source, Listing, Sequence[Path]], Labels]] = {
    "voc": read_voc,
    "yolo": read_yolo,
    "coco": read_coco,
    "masks": read_masks,
}
_LACKS = {
    "voc": "no XML file",
    "yolo": "no .txt file",
    "coco": "no entry in the COCO file",
    "masks": "no mask",
}
_VOC_MASKS = ("segmentationclass", "segmentationobject")  # surely no photos, so not worth a note


def root_of(source: Source) -> Path:
    """The folder that holds everything, also where the source is given as a data.yaml or a COCO file."""
    path = source.path
    if path.is_dir():
        return path
    if not path.is_file() or path.suffix.lower() not in (*YAML_SUFFIXES, ".json"):
        raise DataError(f"{path}: expected a folder of labelled photos, a data.yaml or a COCO .json file")
    if path.suffix.lower() == ".json":
        return path.parents[1] if folded(path.parent.name) in ("annotations", "labels") else path.parent
    named = path.parent / str(read_yaml(path).get("path", ""))
    return named.resolve() if named.is_dir() else path.parent


def read_labels(source: Source, remarks: Remarks) -> tuple[Format | None, Listing, Labels]:
    listing = Listing(root_of(source), source.ignore, remarks)
    if not (photos := _photos(listing)):
        raise DataError(f"{listing.root}: holds no photos ({', '.join(IMAGE_SUFFIXES)})")
    kind = _format(source, listing, photos) if source.format == "auto" else source.format
    if not kind and source.unlabelled != "undamaged":
        raise DataError(
            f"{listing.root}: found no Pascal VOC, YOLO or COCO labels and no masks for its photos; "
            "if none of them shows a crack, set labels.unlabelled to undamaged"
        )
    if kind != "masks":
        unused = set(listing.pictures()) - set(photos)
        remarks.count(
            "pictures taken for masks or previews, not for photos",
            [path for path in unused if folded(path.parent.name) not in _VOC_MASKS],
        )
    labels = _READERS[kind](source, listing, photos) if kind else Labels({})
    unlabelled = [photo for photo in photos if photo not in labels.by_photo]
    if source.unlabelled == "undamaged":
        labels.by_photo |= {photo: Labelled(photo) for photo in unlabelled}
        remarks.count("photos without labels, taken as free of cracks", unlabelled)
    elif source.unlabelled == "skip" or source.path.suffix.lower() == ".json":  # that file is the choice
        remarks.count("photos without labels, left out", unlabelled)
    else:
        remarks.problems += [
            f"{photo}: has {_LACKS[str(kind)]}; add it, or set labels.unlabelled to undamaged or skip"
            for photo in unlabelled
        ]
    return kind, listing, labels


def _photos(listing: Listing) -> list[Path]:
    pictures = listing.pictures()
    standard = [path for path in pictures if "jpegimages" in map(folded, listing.folders(path))]
    masks = () if standard else mask_files(listing)
    return sorted(standard or (path for path in pictures if path not in masks), key=str)


def _format(source: Source, listing: Listing, photos: Sequence[Path]) -> Format | None:
    if source.path.is_file():
        return "coco" if source.path.suffix.lower() == ".json" else "yolo"
    stems = {folded(photo.stem) for photo in photos}
    kinds: dict[Format, str] = {"voc": ".xml", "yolo": ".txt"}
    counts = {
        kind: len(stems & {folded(each.stem) for each in listing.files(end)}) for kind, end in kinds.items()
    }
    best = max(counts, key=counts.__getitem__)
    if min(counts.values()):
        listing.remarks.notes.append(f"{listing.root}: holds both VOC and YOLO labels, and is read as {best}")
    if 2 * counts[best] < len(stems):
        if coco_files(source, listing):
            return "coco"
        if len(mask_files(listing)) > counts[best]:
            return "masks"
    return best if counts[best] else None
