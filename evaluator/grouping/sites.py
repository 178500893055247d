"""Finds views of one site from where and when they were taken."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.spatial import KDTree

from evaluator.photo import Photo

_EARTH_M = 6_371_000
_CELLS = 8  # to a site's distance; a thousand photos from one spot then cost no more than one


class SiteLimits(BaseModel):
    """Photos this near to each other, directly or through others, show one site. 0 turns a rule off."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    distance_m: float = Field(20, ge=0)
    minutes: float = Field(2, ge=0)


def same_site(photos: Sequence[Photo], limits: SiteLimits) -> list[tuple[int, int]]:
    """Pairs of indices. Two photos that were both given a group are left as the user has them."""
    near = _near(photos, limits.distance_m) if limits.distance_m else ()
    soon = _soon(photos, limits.minutes) if limits.minutes else ()
    return [(one, other) for one, other in (*near, *soon) if not (photos[one].group and photos[other].group)]


def _near(photos: Sequence[Photo], distance_m: float) -> Iterator[tuple[int, int]]:
    located = [index for index, photo in enumerate(photos) if photo.capture.place_deg]
    if not located:
        return
    latitude, longitude = np.radians([photos[index].capture.place_deg or () for index in located]).T
    points = _EARTH_M * np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
    firsts: dict[tuple[object, ...], int] = {}
    for place, cell in enumerate((points * _CELLS // distance_m).tolist()):
        first = firsts.setdefault((*cell, photos[located[place]].group), place)
        if first != place:
            yield located[first], located[place]
    places = list(firsts.values())
    for one, other in KDTree(points[places]).query_pairs(distance_m, output_type="ndarray").tolist():
        yield located[places[one]], located[places[other]]


def _soon(photos: Sequence[Photo], minutes: float) -> Iterator[tuple[int, int]]:
    """Time counts only where a place is lacking: a drone covers a town without a pause."""
    by_camera: dict[str, list[tuple[datetime, int]]] = defaultdict(list)
    for index, photo in enumerate(photos):
        if photo.capture.time:
            by_camera[photo.capture.camera].append((photo.capture.time, index))
    for shots in by_camera.values():
        for (earlier, one), (later, other) in pairwise(sorted(shots)):
            both_located = photos[one].capture.place_deg and photos[other].capture.place_deg
            if (later - earlier).total_seconds() <= 60 * minutes and not both_located:
                yield one, other
