"""The errors behind each figure, the worst first."""

from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from evaluator.boxes import Indices
from evaluator.mining.faults import Fault
from evaluator.mining.findings import Finding, meets
from evaluator.mining.matching import NOBODY
from evaluator.mining.screening import Screening
from evaluator.mining.tally import Slice, Tally
from evaluator.photo import Tags


@dataclass(frozen=True)
class Case:
    photo: int  # in the tally
    box: list[float]
    tags: Tags
    fault: Fault
    score: float  # a wrong prediction's, or the best that a lost crack got


def of_boxes(tally: Tally, boxes: Indices) -> list[Case]:
    def case(box: int) -> Case:
        number = int(tally.box_photo[box])
        photo, index = tally.matches[number].photo, box - tally.first_box[number]
        corners, fault = photo.boxes[index].tolist(), Fault(tally.box_fault[box])
        return Case(number, corners, photo.tags_by_box[index], fault, tally.found_at[box])

    return list(map(case, boxes.tolist()))


def of_detections(tally: Tally, detections: Indices) -> list[Case]:
    def case(detection: int) -> Case:
        match, index = tally.located(detection)
        owner, photo = match.owners[index], match.photo
        tags = photo.own_tags if owner == NOBODY else {photo.tags_by_box[owner]}
        structure, surface = (" + ".join(sorted(set(each))) for each in zip(*tags, strict=True))
        corners, fault = (
            match.detections.boxes[index].tolist(),
            Fault(tally.fault[detection] or Fault.FALSE_ALARM),
        )
        return Case(
            int(tally.photo[detection]), corners, (structure, surface), fault, tally.scores[detection]
        )

    return list(map(case, detections.tolist()))


def worst(
    part: Slice, most: int | None = None, fault: Fault | None = None, finding: Finding | None = None
) -> list[Case]:
    """Lost cracks from the least nearly found, in turn with wrong predictions from the surest."""
    tally = part.tally
    lost, wrong = (
        part.boxes[tally.box_fault[part.boxes] > 0],
        part.detections[tally.fault[part.detections] >= Fault.DUPLICATE],
    )
    if fault:
        lost, wrong = lost[tally.box_fault[lost] == fault], wrong[tally.fault[wrong] == fault]
    if finding and tally.traits is not None:
        lost, wrong = lost[meets(finding, tally.traits[lost])], wrong[:0]
    # Shuffled first, or equal cases would all come from the first few walls.
    lost = np.random.default_rng(0).permutation(lost)
    lost = lost[np.argsort(tally.found_at[lost], kind="stable")]
    turns = zip_longest(of_boxes(tally, lost[:most]), of_detections(tally, wrong[:most]))
    return list(filter(None, chain.from_iterable(turns)))[:most]


def overlooked(part: Slice, most: int) -> list[Case]:
    """A crack from each cracked photo that is not flagged, from the last that would be looked at."""
    screening = Screening(part)
    photos = screening.cracked[screening.best[screening.cracked] < part.tally.confidence]
    return of_boxes(
        part.tally, part.tally.first_box[photos[np.argsort(screening.best[photos], kind="stable")[:most]]]
    )


def changed(first: Tally, baseline: Tally, most: int) -> list[Case]:
    """Cracks that the first loses and the baseline finds."""
    return of_boxes(first, np.flatnonzero((first.box_fault > 0) & (baseline.box_fault == 0))[:most])
