"""The tunable parameters. The config schema, optuna's space, the prompts and MLflow all derive from here."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Literal, Self, get_args

import numpy as np
import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, model_validator

Surface = Literal["plaster", "masonry", "concrete", "asphalt"]
SURFACES: tuple[Surface, ...] = get_args(Surface)
Range = tuple[float, float]
Value = float | Range


@dataclass(frozen=True)
class Parameter:
    unit: str
    low: float
    high: float
    meaning: str

    def check(self, name: str, value: Value) -> None:
        first, last = value if isinstance(value, tuple) else (value, value)
        if first > last:
            raise ValueError(f"{name} runs from {first:g} down to {last:g}; give the smaller value first")
        if not self.low <= first <= last <= self.high:
            raise ValueError(f"{name} must lie between {self.low:g} and {self.high:g} {self.unit}".strip())


class Distribution(BaseModel):
    """What the meta-annotations of one surface share. Values are drawn uniformly from each range."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    weight: Annotated[float, Parameter("", 0, 100, "share of the batch, relative to the other surfaces")]
    probability: Annotated[float, Parameter("", 0, 1, "chance that a meta-annotation becomes a crack")]
    length_pct: Annotated[Range, Parameter("%", 5, 100, "part of the line that the crack covers")]
    roughness_low_mm: Annotated[Range, Parameter("mm", 0, 200, "slow wander from the line (RMS)")]
    roughness_high_mm: Annotated[Range, Parameter("mm", 0, 20, "fine zigzag about that path (RMS)")]
    thickness_mm: Annotated[Range, Parameter("mm", 0.3, 50, "width of the crack, before it tapers")]
    depth_mm: Annotated[Range, Parameter("mm", 0.5, 100, "depth of the cut")]
    distance_m: Annotated[Range, Parameter("m", 0.2, 15, "from the camera to the crack")]
    weathering: Annotated[Range, Parameter("", 0, 1, "strength of stains, grain and pores")]
    blur_px: Annotated[Range, Parameter("px", 0, 3, "lens blur (standard deviation)")]

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        for name, value in self:
            PARAMETERS[name].check(name, value)
        return self

    def changed(self, values: Mapping[str, Value]) -> "Distribution":
        return Distribution.model_validate({**dict(self), **values})


PARAMETERS: dict[str, Parameter] = {
    name: field.metadata[0] for name, field in Distribution.model_fields.items()
}
Distributions = dict[Surface, Distribution]
DISTRIBUTIONS = TypeAdapter(Distributions)


def built_in_distributions(name: str = "distributions") -> Distributions:
    return DISTRIBUTIONS.validate_python(yaml.safe_load((files("configs") / f"{name}.yaml").read_bytes()))


def shares(distributions: Distributions) -> dict[Surface, float]:
    total = sum(each.weight for each in distributions.values())
    return {surface: each.weight / total for surface, each in distributions.items()}


def draw(rng: np.random.Generator, span: Range) -> float:
    return float(rng.uniform(*span))
