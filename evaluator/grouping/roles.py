"""Gives each group its role. Labels play no part, so sealed labels cannot move a photo."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from evaluator.photo import Photo
from evaluator.vocabulary import ROLES

Shares = tuple[float, float, float]  # of train, mined and sealed
_OPEN: Shares = (0.6, 0.2, 0.2)
_HELD_OUT: Shares = (0, 0.5, 0.5)
_ONLY: dict[str, Shares] = {"train": (1, 0, 0), "mined": (0, 1, 0), "sealed": (0, 0, 1)}
_GOLDEN = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio
_STARVED = 1 / 3  # of a role's share


@dataclass(frozen=True)
class Roles:
    train: list[Photo]
    mined: list[Photo]
    sealed: list[Photo]
    moved: list[
        Photo
    ]  # out of their split or stored role, because their group also lies in a less guarded one
    rebalanced: list[Photo]  # into a role that would else be all but empty

    def ids(self) -> dict[str, list[str]]:
        return {role: [photo.id for photo in photos] for role, photos in vars(self).items()}


def assign_roles(photos: Sequence[Photo], seed: int = 0, seal: bool = True) -> Roles:
    """With `seal` off, the mined and the sealed photos are the same: the last split, whole."""
    by_split = _by_split(photos)
    allowed = {photo: _ONLY[photo.role] if photo.role else by_split[photo] for photo in photos}
    members: dict[str, list[Photo]] = defaultdict(list)
    for photo in photos:
        members[photo.group or photo.id].append(photo)
    shares = {name: _binding([allowed[photo] for photo in group]) for name, group in members.items()}
    drawn = {name: _draw(name, shares[name], seed) for name in members}
    roles = drawn.copy()
    for pool in (_OPEN, _HELD_OUT):
        sizes = {name: len(group) for name, group in members.items() if shares[name] == pool}
        if not any(photo.role for photo in photos):  # stored roles are already in balance
            roles |= _rebalanced({name: drawn[name] for name in sizes}, sizes, pool)
    role_of = {photo: roles[photo.group or photo.id] for photo in photos}
    train, mined, sealed = ([photo for photo in photos if role_of[photo] == index] for index in range(3))
    if not seal:
        spare = {"val", "test"} <= {photo.split for photo in photos}
        held = set(sealed).union(photo for photo in mined if not (spare and photo.split == "val"))
        train = [photo for photo in photos if photo not in held]
        mined = sealed = [photo for photo in photos if photo in held]
    moved = [
        photo for photo in photos if not allowed[photo][role_of[photo]] * by_split[photo][role_of[photo]]
    ]
    return Roles(train, mined, sealed, moved, [p for p in photos if role_of[p] != drawn[p.group or p.id]])


def _by_split(photos: Sequence[Photo]) -> dict[Photo, Shares]:
    """A source with several splits goes by its own. One with a single split is a part of the whole."""
    by_source: dict[int, set[str]] = defaultdict(set)
    for photo in photos:
        by_source[photo.source].update([photo.split] if photo.split else [])
    everywhere = set().union(*by_source.values())

    def shares(photo: Photo) -> Shares:
        splits = by_source[photo.source] if len(by_source[photo.source]) > 1 else everywhere
        if not photo.split or splits == {"train"}:
            return _OPEN
        if photo.split == "train":
            return _ONLY["train"]
        return (
            _ONLY["mined" if photo.split == "val" else "sealed"] if {"val", "test"} <= splits else _HELD_OUT
        )

    return {photo: shares(photo) for photo in photos}


def _binding(members: list[Shares]) -> Shares:
    """The least guarded of the members' places. Members that may go anywhere follow the others."""
    bound = [shares for shares in members if shares != _OPEN]
    if _ONLY["sealed"] in bound and set(bound) <= {_ONLY["sealed"], _HELD_OUT}:
        return _ONLY["sealed"]
    return max(bound, default=_OPEN)


def _draw(name: str, shares: Shares, seed: int) -> int:
    """From the group's name alone, so that other photos cannot change it.

    Numbered names step by the golden ratio, which deals any run of them out evenly. A slice is as a rule such
    a run, so this stratifies without looking at a tag.
    """
    name = name.rpartition("/")[2]
    numbered = re.fullmatch(r"(.*?)(\d{1,18})(\D*)", name)
    rest, count = (f"{numbered[1]}#{numbered[3]}", int(numbered[2])) if numbered else (name, 0)
    start = int.from_bytes(hashlib.sha256(f"{seed} {rest}".encode(errors="replace")).digest()[:8])
    place = (start + count * _GOLDEN) % 2**64 / 2**64
    return (place >= shares[0]) + (place >= shares[0] + shares[1])


def _rebalanced(roles: dict[str, int], sizes: dict[str, int], shares: Shares) -> dict[str, int]:
    """With few or unequal groups the draw can starve a role. It then gets groups from the best fed one."""
    held, total = Counter[int](), sum(sizes.values())
    alike: dict[tuple[int, int], list[str]] = defaultdict(list)  # by role and size: only those matter
    for name in sorted(roles, reverse=True):
        if shares[0] and sizes[name] > total / 2:  # held out, it would leave little to train on
            roles[name] = 0
        else:
            alike[roles[name], sizes[name]].append(name)
        held[roles[name]] += sizes[name]
    usable = [role for role in range(len(ROLES)) if shares[role]]

    def fed(change: dict[int, int]) -> list[float]:
        return sorted((held[role] + change.get(role, 0)) / (shares[role] * total) for role in usable)

    while total and fed({})[0] < _STARVED:
        neediest = min(usable, key=lambda role: held[role] / shares[role])
        moves = {
            (role, size): {role: -size, neediest: size}
            for (role, size), names in sorted(alike.items())
            if names and role != neediest
        }
        best = max(moves, key=lambda each: fed(moves[each]), default=None)
        if not best or fed(moves[best]) <= fed({}):
            break
        held.update(moves[best])
        roles[name := alike[best].pop()] = neediest
        alike[neediest, best[1]].append(name)
    return roles
