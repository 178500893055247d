"""The tunable parameters. The config schema, optuna's space, the prompts and MLflow all derive from here."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal, Self, get_args

import numpy as np
import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, model_validator

Surface = Literal["plaster", "masonry", "concrete", "asphalt"]
SURFACES: tuple[Surface, ...] = get_args(Surface)
Range = Annotated[
    tuple[float, float],
    BeforeValidator(lambda given: (given, given) if isinstance(given, int | float) else given),
]
Value = float | tuple[float, float]


@dataclass(frozen=True)
class Parameter:
    unit: str
    low: float
    high: float
    meaning: str
    of: Literal["batch", "crack", "flight", "frame", "label"]  # what a value is drawn for

    def check(self, name: str, value: Value) -> None:
        first, last = value if isinstance(value, tuple) else (value, value)
        if first > last:
            raise ValueError(f"{name} runs from {first:g} down to {last:g}; give the smaller value first")
        if not self.low <= first <= last <= self.high:
            raise ValueError(f"{name} must lie between {self.low:g} and {self.high:g} {self.unit}".strip())


class Distribution(BaseModel):
    """What the meta-annotations of one surface share. Values are drawn uniformly from each range."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    weight: Annotated[
        float, Parameter("", 0, 100, "share of the batch, relative to the other surfaces", "batch")
    ]
    probability: Annotated[
        Range, Parameter("", 0, 1, "chance that a meta-annotation becomes a crack", "crack")
    ]
    length_pct: Annotated[Range, Parameter("%", 5, 100, "part of the line that the crack covers", "crack")]
    roughness_low_mm: Annotated[Range, Parameter("mm", 0, 200, "slow wander from the line (RMS)", "crack")]
    roughness_high_mm: Annotated[Range, Parameter("mm", 0, 20, "fine zigzag about that path (RMS)", "crack")]
    thickness_mm: Annotated[Range, Parameter("mm", 0.3, 100, "width of the crack, before it tapers", "crack")]
    unevenness: Annotated[Range, Parameter("", 0, 1, "how much the width swells and pinches", "crack")]
    depth_mm: Annotated[Range, Parameter("mm", 0.5, 140, "depth of the cut", "crack")]
    branches_per_m: Annotated[Range, Parameter("/m", 0, 10, "side cracks along the path", "crack")]
    map_pattern: Annotated[Range, Parameter("", 0, 1, "chance of a net of fine cracks around it", "crack")]
    spalls_per_m: Annotated[Range, Parameter("/m", 0, 10, "patches of lost surface along the path", "crack")]
    distance_m: Annotated[Range, Parameter("m", 0.1, 100, "from the camera to the crack", "flight")]
    weathering: Annotated[Range, Parameter("", 0, 1, "strength of stains, grain and pores", "flight")]
    clutter: Annotated[
        Range, Parameter("", 0, 1, "chance each of a cable, a joint and twig shadows", "flight")
    ]
    blur_px: Annotated[Range, Parameter("px", 0, 3, "lens blur (standard deviation)", "frame")]
    motion_px: Annotated[Range, Parameter("px", 0, 15, "length of the motion blur", "frame")]
    exposure: Annotated[Range, Parameter("", 0.001, 4, "light let in; 1 is a correct exposure", "frame")]
    noise: Annotated[
        Range, Parameter("", 0, 20, "sensor noise, in grey levels (standard deviation)", "frame")
    ]
    padding_pct: Annotated[
        Range, Parameter("%", 0, 25, "margin around a box, of the frame's long side", "label")
    ]
    join_pct: Annotated[
        Range, Parameter("%", 0, 50, "cracks this near share a box, of the frame's long side", "label")
    ]

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        for name, value in self:
            PARAMETERS[name].check(name, value)
        return self

    def changed(self, values: Mapping[str, Value]) -> "Distribution":
        return Distribution.model_validate({**dict(self), **values})

    def scaled(self, factors: Mapping[str, float]) -> "Distribution":
        """Moves ranges by factors, within their bounds."""
        values: dict[str, Value] = {}
        for name, factor in factors.items():
            bounds = PARAMETERS[name]
            values[name] = (
                np.multiply(getattr(self, name), factor).round(3).clip(bounds.low, bounds.high).tolist()
            )
        return self.changed(values)

    def draw(self, of: str, rng: np.random.Generator) -> dict[str, float]:
        """A value of each parameter that is drawn for a crack, a flight, a frame or a label."""
        return {name: float(rng.uniform(*value)) for name, value in self if PARAMETERS[name].of == of}

    def within(self, own: Mapping[str, Range], surface: Surface) -> "Distribution":
        """An engineer's own ranges, moved as far as this distribution has been tuned, but never past them."""
        start = built_in_distributions()[surface]
        moved: dict[str, Value] = {}
        for name, span in own.items():
            factor = (sum(getattr(self, name)) + 1e-9) / (sum(getattr(start, name)) + 1e-9)
            moved[name] = np.clip(np.multiply(span, factor), *span).tolist()
        return self.changed(moved)


PARAMETERS: dict[str, Parameter] = {
    name: next(each for each in field.metadata if isinstance(each, Parameter))
    for name, field in Distribution.model_fields.items()
}
Distributions = dict[Surface, Distribution]
DISTRIBUTIONS = TypeAdapter(Distributions)


def built_in_distributions(name: str = "distributions") -> Distributions:
    return dict(_read(name))


@cache
def _read(name: str) -> Distributions:
    return DISTRIBUTIONS.validate_python(yaml.safe_load((files("configs") / f"{name}.yaml").read_bytes()))


def shares(distributions: Distributions) -> dict[Surface, float]:
    total = sum(each.weight for each in distributions.values())
    return {surface: each.weight / total for surface, each in distributions.items()}
