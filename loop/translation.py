"""Between the evaluator's tags and traits, and the surfaces and parameters that the generator renders."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evaluator.mining.faults import Fault
from evaluator.mining.scores import Evaluation, Score
from evaluator.photo import Photo
from evaluator.vocabulary import usual_name
from generator.parameters import SURFACES, Surface

# The parameter that moves a trait, and the power by which it does. None sets a crack's direction.
_LEVERS = {
    "width_px": ("thickness_mm", 1),
    "length_px": ("length_pct", 1),
    "contrast": ("depth_mm", 1),
    "size_pct": ("distance_m", -2),
    "light": ("exposure", 1 / 2.2),
}
_FEWEST_ERRORS, _MANY_FALSE_ALARMS = 10, 0.25


@dataclass(frozen=True)
class SurfaceScore:
    ap50: float
    shrunk_ap50: float


def generator_surface(tag: str) -> Surface | None:
    return next((surface for surface in SURFACES if surface == usual_name("surface", tag)), None)


def surface_scores(evaluation: Evaluation) -> dict[Surface, SurfaceScore]:
    """For each surface that has true boxes. One with too few groups to steer by has the overall score."""
    scores, overall = {}, evaluation.ap50 or 0
    for surface in SURFACES:
        if own := _slices(evaluation, surface):
            figures = [
                (each.ap50 or 0, each.shrunk_ap50 or 0) if each.can_steer else (overall,) * 2 for each in own
            ]
            scores[surface] = SurfaceScore(*np.average(figures, 0, [each.boxes for each in own]).tolist())
    return scores


def leads(evaluation: Evaluation, surface: Surface) -> dict[str, float]:
    """Factors on the ranges that make rendered cracks like those that are missed, and add look-alikes.

    Where no tag names a rendered surface, what holds for all the photos leads every surface.
    """
    scores = _slices(evaluation, surface) if surface_scores(evaluation) else [evaluation]
    finding = next((each.finding for each in scores if each.finding), None)
    factors = {}
    for each in finding.conditions if finding else ():
        if each.trait in _LEVERS and each.median > 0 and each.slice_median > 0:
            name, power = _LEVERS[each.trait]
            factors[name] = float(np.clip((each.median / each.slice_median) ** (1 / power), 0.5, 2))
    # Stains, joints and cables are what a detector takes for cracks.
    if any((false_alarm_share(each) or 0) > _MANY_FALSE_ALARMS for each in scores):
        factors |= {"clutter": 2, "weathering": 1.3}
    return factors


def false_alarm_share(score: Score) -> float | None:
    """Of all its errors; None if they are too few to go by."""
    total = sum(score.errors.values())
    return score.errors[Fault.FALSE_ALARM.key] / total if total >= _FEWEST_ERRORS else None


def photos_by_surface(photos: Sequence[Photo]) -> dict[Surface, list[Photo]]:
    """Those that show one surface alone. Where no tag names a rendered one, all stand for each."""
    shown = [{generator_surface(surface) for _, surface in photo.own_tags} for photo in photos]
    own = {
        surface: [photo for photo, surfaces in zip(photos, shown, strict=True) if surfaces == {surface}]
        for surface in SURFACES
    }
    return own if any(own.values()) else {surface: list(photos) for surface in SURFACES}


def _slices(evaluation: Evaluation, surface: Surface) -> list[Score]:
    return [
        each for each in evaluation.by("surface") if each.boxes and generator_surface(each.name) == surface
    ]
