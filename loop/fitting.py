"""Fits the first distributions to the training photos.

Small batches are rendered and measured just as the photos are, so the faults of the measure cancel.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
from PIL import Image

from evaluator.dark_lines import dark_line
from generator.parameters import PARAMETERS, Distribution, Distributions, Surface
from loop.detector.jobs import Sample
from loop.records import Fit, Look

FEWEST_CRACKS = 10
_MOST_PICTURES = 300
_STEP = 1.6  # the largest factor of one round
# Renders the numbered round of these distributions.
Pilot = Callable[[int, Distributions], Mapping[Surface, Sequence[Sample]]]


def look_of(samples: Sequence[Sample]) -> Look | None:
    """None if there are too few cracks to go by."""
    cracked, rows = [each for each in samples if each.boxes], []
    cracked = cracked[:: len(cracked) // _MOST_PICTURES + 1]
    for each in cracked:
        with Image.open(each.path) as picture:
            side = max(picture.size)
            for box in each.corners(*picture.size):
                line = dark_line(picture, box, side)
                lengths = np.array([line.width_px, np.hypot(*(box[2:] - box[:2])), line.margin_px])
                rows.append([*(100 * lengths / side), line.contrast, line.tangle, line.light])
    if len(rows) < FEWEST_CRACKS:
        return None
    values = [*np.median(rows, axis=0), len(rows) / len(cracked)]
    return Look(**dict(zip(Look.model_fields, np.round(values, 4).tolist(), strict=True)))


def fit(
    start: Distributions,
    photos: Mapping[Surface, Sequence[Sample]],
    pinned: Mapping[Surface, Collection[str]],
    pilot: Pilot,
    rounds: int,
) -> Fit:
    """`pinned` names the parameters that the user has set."""
    wanted = {
        surface: look
        for surface, each in start.items()
        if each.weight and (look := look_of(photos.get(surface, ())))
    }
    current, rendered = dict(start), []
    for number in range(rounds if wanted else 0):
        frames = pilot(number, {surface: current[surface] for surface in wanted})
        rendered.append({surface: look for surface in wanted if (look := look_of(frames[surface]))})
        for surface, look in rendered[-1].items():
            kept = {name: getattr(start[surface], name) for name in pinned.get(surface, ())}
            current[surface] = _moved(current[surface], look, wanted[surface]).changed(kept)
    return Fit(distributions=current, photos=wanted, rendered=rendered)


def _moved(current: Distribution, seen: Look, wanted: Look) -> Distribution:
    def ratio(name: str) -> float:
        return float((getattr(wanted, name) + 1e-3) / (getattr(seen, name) + 1e-3))

    # Wider cracks are as likely to be nearer as thicker, and nearness changes the length in the frame too.
    nearer = np.sqrt(ratio("width_pct") * ratio("length_pct") ** 0.5)
    factors = {
        "distance_m": 1 / nearer,
        "thickness_mm": ratio("width_pct") / nearer * ratio("contrast") ** 0.5,  # a hairline is faint
        "length_pct": ratio("length_pct") ** 1.5 / nearer,
        "depth_mm": ratio("contrast"),
        "branches_per_m": ratio("tangle") ** 2,
        "map_pattern": ratio("tangle") ** 2,
        "exposure": ratio("light") ** 0.5,  # only part of the way: training varies the light anyway
    }
    moved = current.scaled({name: float(np.clip(each, 1 / _STEP, _STEP)) for name, each in factors.items()})
    return moved.changed(
        {
            "padding_pct": _up_to(current, "padding_pct", wanted.margin_pct - seen.margin_pct),
            "join_pct": _up_to(current, "join_pct", 25 * (1 / ratio("per_picture") - 1)),
        }
    )


def _up_to(current: Distribution, name: str, more: float) -> tuple[float, float]:
    """These start at 0, where no factor would move them."""
    middle = max(0, sum(getattr(current, name)) / 2 + more)
    low, high = np.minimum([middle / 2, 1.5 * middle], PARAMETERS[name].high).round(2).tolist()
    return low, high
