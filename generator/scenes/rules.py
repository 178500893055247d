"""Where structures crack: rules that put lines on a flat face, given its openings."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from generator.arrays import Floats
from generator.scenes.scene import Rectangle

# Each rule's group, and the severity stage at which it starts.
STAGES = {"corner": 1, "flexure": 1, "deck": 1, "shear": 2, "split": 2, "x shear": 3}
Line = tuple[str, Floats]  # the group, and (2, 2) ends; the first is the one to keep if the line is shortened
_Ends = tuple[str, float, float, float, float]
_BAY_M = 3.0


def rule_lines(face: Rectangle, openings: Sequence[Rectangle], level: bool) -> list[Line]:
    """Candidates: some may cross an opening or leave the face. `level` is a deck or a floor."""
    width, height = face[2] - face[0], face[3] - face[1]
    if level:
        lines = _deck(face)
    elif openings:
        lines = _pierced_wall(face, openings)
    elif width >= 3 * height and height < 2.5:
        lines = _beam(face)
    else:
        lines = _solid(face)
    return [(group, np.reshape(ends, (2, 2))) for group, *ends in lines]


def shortened(ends: Floats) -> Iterator[Floats]:
    """The line, then shorter ones from its first end, to try in turn until one fits."""
    tries = (np.array([ends[0], ends[0] + kept * (ends[1] - ends[0])]) for kept in (1, 0.7, 0.5))
    return (each for each in tries if np.linalg.norm(each[1] - each[0]) > 0.25)


def _bays(first: float, last: float, size_m: float) -> Iterator[tuple[float, float]]:
    return pairwise(np.linspace(first, last, max(1, round((last - first) / size_m)) + 1).tolist())


def _cross(left: float, bottom: float, right: float, top: float) -> Iterator[_Ends]:
    across, up = 0.1 * (right - left), 0.1 * (top - bottom)
    yield "x shear", left + across, bottom + up, right - across, top - up
    yield "x shear", right - across, bottom + up, left + across, top - up


def _pierced_wall(face: Rectangle, openings: Sequence[Rectangle]) -> Iterator[_Ends]:
    for left, bottom, right, top in openings:
        reach = float(np.clip(0.8 * (right - left), 0.6, 1.5))
        for x, across in ((left, -1), (right, 1)):
            for y, up in ((bottom, -1), (top, 1)):
                yield "corner", x + 0.02 * across, y + 0.02 * up, x + reach * across, y + 0.9 * reach * up
        # The pier to its right, up to the next opening of the same storey.
        end = min(
            [
                face[2],
                *(each[0] for each in openings if each[0] > right and each[1] < top and each[3] > bottom),
            ]
        )
        if end - right > 0.6:
            yield from _cross(right, bottom, min(end, right + _BAY_M), top)
        yield "split", left - 0.3, top + 0.45, right + 0.3, top + 0.5
    for x in (face[0] + 0.35, face[2] - 0.35):  # where walls part from each other
        for bottom, top in _bays(face[1], face[3], _BAY_M):
            yield "split", x, top - 0.4, x + 0.03, bottom + 0.6


def _beam(face: Rectangle) -> Iterator[_Ends]:
    left, bottom, right, top = face
    low, high, depth = bottom + 0.01, top - 0.15 * (top - bottom), top - bottom
    for share in (0.36, 0.45, 0.55, 0.64):
        x = left + share * (right - left)
        yield "flexure", x, low, x + (0.5 - share) * depth, high
    for support, inwards in ((left, depth), (right, -depth)):
        yield "shear", support + 0.3 * inwards, low, support + 1.4 * inwards, high
    yield (
        "split",
        left + 0.2 * (right - left),
        bottom + 0.2 * depth,
        left + 0.33 * (right - left),
        bottom + 0.22 * depth,
    )


def _solid(face: Rectangle) -> Iterator[_Ends]:
    """A pier, a column or a blank wall."""
    for left, right in _bays(face[0], face[2], _BAY_M):
        for bottom, top in _bays(face[1], face[3], min(_BAY_M, 2.5 * (right - left))):
            yield from _cross(left, bottom + 0.2 * (top - bottom), right, top)
            y = bottom + 0.15 * (top - bottom)
            yield "flexure", left + 0.01, y, left + 0.8 * (right - left), y + 0.03


def _deck(face: Rectangle) -> Iterator[_Ends]:
    for column, (left, right) in enumerate(_bays(face[0], face[2], _BAY_M)):
        for row, (bottom, top) in enumerate(_bays(face[1], face[3], _BAY_M)):
            x, y = (left + right) / 2, (bottom + top) / 2
            across, along = ((0.03, 0.35), (0.35, 0.03), (0.25, 0.25))[(column + row) % 3]
            across, along = across * (right - left), along * (top - bottom)
            yield "deck", x - across, y - along, x + across, y + along
