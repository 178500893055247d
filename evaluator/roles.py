"""Gives each real photo its role. Labels play no part, so sealed labels cannot move a photo."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from evaluator.photo import Photo

Group = list[Photo]
_WITHOUT_SPLITS = (0.6, 0.2, 0.2)


@dataclass(frozen=True)
class Roles:
    train: list[Photo]
    mined: list[Photo]
    sealed: list[Photo]
    moved: list[Photo]  # out of their split, because their group also lies in a less guarded one

    def ids(self) -> dict[str, list[str]]:
        return {role: [photo.id for photo in photos] for role, photos in vars(self).items()}


def groups(photos: Sequence[Photo]) -> list[Group]:
    """Photos that share a group tag or are copies of one file, directly or through others."""
    linked = DisjointSet(range(len(photos)))
    first: dict[tuple[str, str], int] = {}
    for index, photo in enumerate(photos):
        for kind, value in (("group", photo.group), ("digest", photo.digest)):
            if value:
                linked.merge(index, first.setdefault((kind, value), index))
    return [[photos[index] for index in sorted(members)] for members in linked.subsets()]


def assign_roles(photos: Sequence[Photo], seed: int = 0, seal: bool = True) -> Roles:
    """With `seal` off, the mined and the sealed photos are the same: the last split, whole."""
    by_split: dict[str, list[Group]] = defaultdict(list)
    moved = []
    for group in groups(photos):
        split = min((photo.split or "train" for photo in group), key=["train", "val", "test"].index)
        by_split[split].append(group)
        moved += [photo for photo in group if photo.split not in (None, split)]
    train, val, test = (by_split[split] for split in ("train", "val", "test"))
    if all(photo.split in (None, "train") for photo in photos):
        train, val, test = _divide(train, _WITHOUT_SPLITS, seed)
        test, val = (test, val) if seal else (val + test, [])
    if not seal:
        train, mined = (train + val, test) if test else (train, val)
        sealed = mined
    else:
        mined, sealed = (val, test) if val and test else _divide(val + test, (0.5, 0.5), seed)
    return Roles(_flat(train), _flat(mined), _flat(sealed), moved)


def _flat(some: list[Group]) -> list[Photo]:
    return sorted((photo for group in some for photo in group), key=lambda photo: photo.id)


def _divide(some: list[Group], shares: tuple[float, ...], seed: int) -> list[list[Group]]:
    """Deals the groups out slice by slice, each to the part that is furthest below its share."""

    def order(group: Group) -> tuple[tuple[str, str], bytes]:
        tags = Counter((photo.structure, photo.surface) for photo in group).most_common(1)[0][0]
        return tags, hashlib.sha256(f"{seed} {min(photo.id for photo in group)}".encode()).digest()

    parts: list[list[Group]] = [[] for _ in shares]
    sizes = [0] * len(shares)
    for group in sorted(some, key=order):
        neediest = min(range(len(shares)), key=lambda part: sizes[part] / shares[part])
        parts[neediest].append(group)
        sizes[neediest] += len(group)
    return parts
