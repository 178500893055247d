"""Sources in, photos with boxes and tags out. Only headers are read: `examine` decodes the pixels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evaluator.datasets.classes import crack_classes
from evaluator.datasets.formats import read_labels
from evaluator.datasets.labels import Labels
from evaluator.datasets.listing import Listing
from evaluator.datasets.placing import placed
from evaluator.datasets.source import Source
from evaluator.datasets.tag_tables import TableTags, is_meant_for_tags, tables_in
from evaluator.datasets.tagging import Tagger
from evaluator.errors import Remarks
from evaluator.names import Names
from evaluator.photo import Photo
from evaluator.tables import TABLE_SUFFIXES
from evaluator.text import printable
from evaluator.vocabulary import KINDS


@dataclass
class Dataset:
    """Whatever could be read. It is fit for use only if the remarks hold no problem."""

    photos: list[Photo] = field(default_factory=list)
    remarks: Remarks = field(default_factory=Remarks)
    formats: dict[Path, str] = field(default_factory=dict)  # by source
    elements: dict[str, str] = field(default_factory=dict)  # IDEA's, and the surface that each was given
    crack_categories: set[int] = field(default_factory=set)  # COCO's ids
    roots: list[Path] = field(default_factory=list)  # by a photo's source

    def lasting_name(self, photo: Photo) -> str:
        """For a table: it stays the photo's own when a later flight brings a namesake."""
        placed_name = printable(photo.path.relative_to(self.roots[photo.source].parent).as_posix())
        return max(placed_name, photo.id, key=lambda name: name.count("/"))


@dataclass(frozen=True)
class _Read:
    source: Source
    listing: Listing
    labels: Labels


def read_sources(sources: Sequence[Source]) -> Dataset:
    dataset, read = Dataset(), []
    for source in sources:
        if result := dataset.remarks.attempt(read_labels, source, dataset.remarks):
            dataset.formats[source.path] = result[0] or "no labels"
            read.append(_Read(source, *result[1:]))
    dataset.roots = [each.listing.root for each in read]
    tables = _read_tables(read, dataset.remarks)
    for index, each in enumerate(read):
        dataset.photos += _photos(index, each, tables, dataset)
    _identify(dataset)
    return dataset


def read_photos(path: Path) -> list[Photo]:
    """Of a folder that needs no settings, such as a rendered batch."""
    dataset = read_sources([Source(path=path)])
    dataset.remarks.raise_problems()
    return dataset.photos


def _photos(index: int, read: _Read, tables: list[TableTags], dataset: Dataset) -> list[Photo]:
    source, labels, remarks = read.source, read.labels, dataset.remarks
    cracks = remarks.attempt(crack_classes, source, labels, remarks) or set()
    dataset.crack_categories |= {key for key, name in labels.categories.items() if name in cracks}
    tagger, photos = Tagger(source, read.listing, labels.splits, tables), []
    for path, labelled in labels.readable().items():
        if photo := remarks.attempt(placed, path, labelled, cracks, source.exif):
            photos.append(replace(tagger.tagged(photo, labelled, cracks), source=index))
    dataset.elements |= tagger.elements
    remarks.problems += [
        f"{own.file}: a table tags box {number} of {path.name}, which has {len(own.marks)}"
        for table in tables
        for path, number in table.given
        if number and (own := labels.by_photo.get(path)) and number > len(own.marks)
    ]
    return photos


def _read_tables(read: Sequence[_Read], remarks: Remarks) -> list[TableTags]:
    """Those that the config names, then those that lie in a source's top folder."""
    named, found = TableTags(), TableTags()
    scopes: dict[Path, list[Path]] = defaultdict(list)
    for each in read:
        for entry in each.source.tables:
            for path in tables_in(entry) if entry.is_dir() else [entry]:
                scopes[path] += each.labels.by_photo
    for path, photos in scopes.items():
        remarks.attempt(named.read, path, Names(dict.fromkeys(photos)), remarks)
    for each in read:
        for path in each.listing.files(*TABLE_SUFFIXES):
            if path not in scopes and (not each.listing.folders(path) or is_meant_for_tags(path)):
                below = [photo for photo in each.labels.by_photo if str(photo).startswith(f"{path.parent}/")]
                near = Names(below or each.labels.by_photo)
                remarks.attempt(found.read, path, near, remarks, is_meant_for_tags(path))
    return [named, found]


def _identify(dataset: Dataset) -> None:
    """Gives each photo its id, and sorts them as pycocotools would, which decides between tied scores."""
    remarks, by_path = dataset.remarks, dict[Path, Photo]()
    for photo in dataset.photos:
        if by_path.setdefault(photo.path, photo) is not photo:
            remarks.problems.append(f"{photo.path}: lies in two sources")
    names = Names(by_path)
    dataset.photos = sorted(
        (replace(photo, id=names.shortest(path)) for path, photo in by_path.items()),
        key=lambda photo: (photo.coco_id if isinstance(photo.coco_id, int) else -1, photo.id),
    )
    photos = dataset.photos
    remarks.problems += [
        f"{photo.path}: differs from another photo's name only in letter case or spacing"
        for photo in photos
        if len(names.find(photo.id)) > 1
    ]
    remarks.count(
        "photos named with their folder, for they have namesakes",
        [p.id for p in photos if p.id != p.path.stem],
    )
    remarks.count(
        "photos with one box labelled twice",
        [p.id for p in photos if len({*map(tuple, p.boxes.tolist())}) < len(p.boxes)],
    )
    for kind in KINDS:
        remarks.count(f"photos whose {kind} is model-labelled", [p.id for p in photos if kind in p.proposed])
