"""All matches pooled into flat arrays, and the part of them that each slice has."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from evaluator.boxes import Flags, Floats, Indices
from evaluator.mining.bootstrap import Weighting
from evaluator.mining.curves import Curve
from evaluator.mining.faults import sort_faults
from evaluator.mining.matching import NOBODY, Match
from evaluator.photo import Tags

SliceKey = tuple[str | None, str | None]  # None where the slice takes every value of a tag
EVERYTHING: SliceKey = None, None
_USUAL_CONFIDENCE = 0.25
_MARGIN = 0.02  # the most that a threshold lies below the last score that it takes, as a share of that


def slices_of(tags: Iterable[Tags]) -> set[SliceKey]:
    return {key for structure, surface in tags for key in product((None, structure), (None, surface))}


class Tally:
    """Detections are numbered by falling score, and boxes and photos in the order of the matches."""

    def __init__(self, matches: Sequence[Match], confidence: float | None = None) -> None:
        self.matches, numbers = matches, np.arange(len(matches))
        self.photo_group = np.unique(
            [each.photo.group or each.photo.id for each in matches], return_inverse=True
        )[1]
        self.groups = int(self.photo_group.max()) + 1
        self.box_counts, found = (
            np.array([len(getattr(each, name)) for each in matches]) for name in ("found_at", "owners")
        )
        self.box_photo, self.found_at = (
            np.repeat(numbers, self.box_counts),
            np.concatenate([each.found_at for each in matches]),
        )
        self.first_box, self.first_detection = (
            np.cumsum(self.box_counts) - self.box_counts,
            np.cumsum(found) - found,
        )
        self.order = np.argsort(-np.concatenate([each.detections.scores for each in matches]), kind="stable")
        self.scores = self.ranked([each.detections.scores for each in matches])
        self.photo = np.repeat(numbers, found)[self.order]
        self.group, self.box_group = self.photo_group[self.photo], self.photo_group[self.box_photo]
        owners = np.concatenate([each.owners for each in matches])[self.order]
        self.owner = np.where(owners == NOBODY, NOBODY, owners + self.first_box[self.photo])
        hit_photo = np.repeat(numbers, [len(each.hits) for each in matches])
        self.hit_step, detections, boxes = np.concatenate([each.hits for each in matches]).T
        self.hit_detection = np.argsort(self.order)[detections + self.first_detection[hit_photo]]
        self.hit_box = boxes + self.first_box[hit_photo]
        self.confidence = self._best_confidence() if confidence is None else confidence
        self.faults = [sort_faults(each, self.confidence) for each in matches]
        self.box_fault = np.concatenate([each.boxes for each in self.faults])
        self.fault = np.concatenate([each.detections for each in self.faults])[self.order]

    def ranked(self, per_photo: Sequence[Floats | Flags]) -> Floats:
        return np.asarray(np.concatenate(per_photo)[self.order], float)

    def located(self, detection: int) -> tuple[Match, int]:
        """Its photo's match, and its place there."""
        photo = self.photo[detection]
        return self.matches[photo], int(self.order[detection] - self.first_detection[photo])

    def slice(self, key: SliceKey) -> "Slice":
        """A detection goes with the box that it is an attempt at, and a false alarm with its photo."""
        tagged, boxes = (np.array(each.get(key, ()), int) for each in self._members)
        has_box, has_photo = np.zeros(len(self.box_photo) + 1, bool), np.zeros(len(self.matches), bool)
        has_box[boxes], has_photo[tagged] = True, True
        detections = np.flatnonzero(
            np.where(self.owner == NOBODY, has_photo[self.photo], has_box[self.owner])
        )
        hits = np.flatnonzero(has_box[self.hit_box] & has_box[self.owner[self.hit_detection]])
        return Slice(self, key, np.union1d(tagged, self.box_photo[boxes]), boxes, detections, hits)

    @cached_property
    def traits(self) -> Floats | None:
        """Per box, if the photos' pixels were measured."""
        known = [each.photo.traits for each in self.matches if each.photo.traits is not None]
        return np.concatenate(known) if len(known) == len(self.matches) else None

    @property
    def ap50(self) -> float | None:
        if not len(self.found_at):
            return None
        return float(
            self.slice(EVERYTHING).curves(Weighting(np.ones((self.groups, 1), np.float32)))[0].area()[0]
        )

    @property
    def keys(self) -> list[SliceKey]:
        return sorted({*self._members[0], *self._members[1]} - {EVERYTHING}, key=str)

    @cached_property
    def _members(self) -> tuple[dict[SliceKey, list[int]], dict[SliceKey, list[int]]]:
        photos, boxes = defaultdict(list), defaultdict(list)
        for index, each in enumerate(self.matches):
            for key in slices_of(each.photo.own_tags):
                photos[key].append(index)
            for box, tags in enumerate(each.photo.tags_by_box, start=int(self.first_box[index])):
                for key in slices_of([tags]):
                    boxes[key].append(box)
        return photos, boxes

    def _best_confidence(self) -> float:
        """The threshold with the highest F1 at IoU 0.5. It lies below a score, which an export may round."""
        right = np.bincount(self.hit_detection[self.hit_step == 0], minlength=len(self.scores))
        if not right.any():
            return _USUAL_CONFIDENCE
        f1 = 2 * np.cumsum(right) / (np.arange(1, len(right) + 1) + len(self.found_at))
        gaps = -np.diff(self.scores, append=-np.inf)
        last = np.argmax(f1 * (gaps > 0))
        return float(self.scores[last] - min(gaps[last] / 2, _MARGIN * abs(self.scores[last])))


@dataclass(frozen=True)
class Slice:
    """Indices into a tally."""

    tally: Tally
    key: SliceKey
    photos: Indices
    boxes: Indices
    detections: Indices
    hits: Indices

    @property
    def groups(self) -> int:
        return len(np.unique(self.tally.photo_group[self.photos]))

    @property
    def cracked_groups(self) -> int:
        return len(np.unique(self.tally.box_group[self.boxes]))

    def right(self, step: int = 0) -> Indices:
        """The detections that are right at this IoU threshold."""
        return np.asarray(self.tally.hit_detection[self.hits[self.tally.hit_step[self.hits] == step]])

    def running(self, weighting: Weighting, detections: Indices, thresholds: Floats) -> Floats:
        return weighting.running(detections, self.tally.group[detections], thresholds)

    def box_total(self, weighting: Weighting, boxes: Indices | None = None) -> Floats:
        return weighting.total(self.tally.box_group[self.boxes if boxes is None else boxes])

    def curves(self, weighting: Weighting, steps: int = 1) -> list[Curve]:
        """For the first IoU thresholds."""
        rights = [self.right(step) for step in range(steps)]
        thresholds, boxes = weighting.thresholds(np.concatenate(rights)), self.box_total(weighting)
        shown, curves = self.running(weighting, self.detections, thresholds), []
        for right in rights:
            turns = np.union1d(0, np.searchsorted(thresholds, right))
            found = self.running(weighting, right, thresholds[turns])
            curves.append(Curve.of(found, shown[turns], found, boxes))
        return curves
