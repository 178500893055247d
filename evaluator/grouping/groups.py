"""Joins photos into groups: by their tags, as copies, and as views of one site."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from scipy.cluster.hierarchy import DisjointSet

from evaluator.grouping.copies import copies
from evaluator.grouping.sites import SiteLimits, same_site
from evaluator.photo import Photo
from evaluator.text import folded

_ROBOFLOW = ".rf."  # what stands before it names the photo of which this is an augmented copy


@dataclass(frozen=True)
class Grouping:
    photos: list[Photo]  # each with its group
    copies: list[tuple[str, str]]  # ids
    by_site: set[str]  # the ids that had no group, and got one from EXIF


def grouped(photos: Sequence[Photo], limits: SiteLimits) -> Grouping:
    examined = [index for index, photo in enumerate(photos) if photo.detail is not None]
    details = [photo.detail for photo in photos if photo.detail is not None]
    twins = {(examined[one], examined[other]) for one, other in copies(details)}
    twins.update(_sharing([photo.digest for photo in photos]))
    twins.update(
        _sharing(
            [
                _ROBOFLOW in photo.id and (photo.source, photo.path.name.split(_ROBOFLOW)[0])
                for photo in photos
            ]
        )
    )
    neighbours = same_site(photos, limits)
    linked = DisjointSet(range(len(photos)))
    for pair in (*_sharing([photo.group for photo in photos]), *twins, *neighbours):
        linked.merge(*pair)
    names = {}
    for members in linked.subsets():
        names.update(dict.fromkeys(members, _name([photos[index] for index in members])))
    return Grouping(
        [replace(photo, group=names[index]) for index, photo in enumerate(photos)],
        [(photos[one].id, photos[other].id) for one, other in sorted(twins)],
        {photos[index].id for pair in neighbours for index in pair if not photos[index].group},
    )


def _sharing(keys: Sequence[object]) -> list[tuple[int, int]]:
    first: dict[object, int] = {}
    return [
        (first[key], index) for index, key in enumerate(keys) if key and first.setdefault(key, index) != index
    ]


def _name(members: Sequence[Photo]) -> str:
    """A group's role follows from its name, so that is taken from the photo least likely to be a newcomer."""

    def age(photo: Photo) -> tuple[bool, datetime, int, int, str]:
        time = photo.capture.time or datetime.max
        return not photo.group, time, -photo.width * photo.height, len(photo.path.stem), photo.id

    oldest = min(members, key=age)
    return oldest.group or folded(oldest.id)
