"""Between the evaluator's tags, which are the user's words, and the surfaces that the generator renders."""

from dataclasses import dataclass

from evaluator.evaluation import Evaluation
from generator.parameters import SURFACES, Surface

_OTHER_NAMES: dict[str, Surface] = {
    "brick": "masonry",
    "bricks": "masonry",
    "brickwork": "masonry",
    "stucco": "plaster",
    "render": "plaster",
    "reinforced concrete": "concrete",
    "rc": "concrete",
    "tarmac": "asphalt",
}


@dataclass(frozen=True)
class SurfaceScore:
    ap50: float
    boxes: int


def generator_surface(tag: str) -> Surface | None:
    return (_OTHER_NAMES | {surface: surface for surface in SURFACES}).get(tag.strip().casefold())


def surface_scores(evaluation: Evaluation) -> dict[Surface, SurfaceScore]:
    """For each surface that has true boxes. Tags that mean the same are averaged by their boxes."""
    scores = {}
    for surface in SURFACES:
        own = [each for each in evaluation.by("surface") if generator_surface(each.name) == surface]
        if boxes := sum(each.boxes for each in own):
            scores[surface] = SurfaceScore(sum((each.ap50 or 0) * each.boxes for each in own) / boxes, boxes)
    return scores
