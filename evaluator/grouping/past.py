"""The photos that earlier runs have used, so that none comes back in a more guarded role."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evaluator.grouping.copies import copies
from evaluator.grouping.roles import Roles
from evaluator.photo import Detail, Photo
from evaluator.vocabulary import ROLES


@dataclass(frozen=True)
class Past:
    marks: NDArray[np.str_]  # (photos, 3): digest, id and group
    details: Detail
    roles: NDArray[np.int_]  # indices into ROLES

    @classmethod
    def of(cls, roles: Roles, earlier: "Past | None") -> "Past":
        """For examined photos. Those that have left since the earlier run are kept."""
        rows = [(photo, index) for index, role in enumerate(ROLES) for photo in getattr(roles, role)]
        columns = zip(*((_marks(photo), photo.detail, role) for photo, role in rows), strict=True)
        own = cls(*map(np.array, columns))
        if not earlier:
            return own
        gone = earlier._gone([photo for photo, _ in rows])
        return cls(*(np.concatenate([vars(own)[name], old[gone]]) for name, old in vars(earlier).items()))

    @classmethod
    def read(cls, path: Path) -> "Past":
        with np.load(path) as stored:
            return cls(**stored)

    def write(self, path: Path) -> None:
        np.savez(path, **vars(self))

    def holding(self, photos: Sequence[Photo]) -> list[Photo]:
        """Each grouped photo gets the least guarded role that its bytes, name, group or likeness has had."""
        had = defaultdict[tuple[int, str], list[int]](list)
        for marks, role in zip(self.marks.tolist(), self.roles.tolist(), strict=True):
            for mark in enumerate(marks):
                had[mark].append(role)
        least = {mark: min(roles) for mark, roles in had.items()}
        roles = [[least[mark] for mark in enumerate(_marks(photo)) if mark in least] for photo in photos]
        # A likeness to a photo that is still there has already joined the two in one group.
        gone, details = self._gone(photos), [photo.detail for photo in photos if photo.detail is not None]
        for one, other in copies([*details, *self.details[gone]]) if len(details) == len(photos) else ():
            if one < len(photos) <= other:
                roles[one].append(int(self.roles[gone[other - len(photos)]]))
        return [
            replace(photo, role=min(filter(None, (photo.role, ROLES[min(own)])), key=ROLES.index))
            if own
            else photo
            for photo, own in zip(photos, roles, strict=True)
        ]

    def _gone(self, photos: Sequence[Photo]) -> NDArray[np.int_]:
        return np.flatnonzero(~np.isin(self.marks[:, 0], [photo.digest for photo in photos]))


def _marks(photo: Photo) -> tuple[str, str, str]:
    return photo.digest, photo.id, photo.group or photo.id
