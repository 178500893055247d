"""A scene as plain data: slabs whose front faces carry meta-annotations."""

from importlib.resources import files
from pathlib import Path
from typing import Literal, Self

import numpy as np
import shapely
import yaml
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError, model_validator
from shapely.geometry.base import BaseGeometry

from generator.arrays import Flags, Floats
from generator.errors import RequestError
from generator.parameters import PARAMETERS, Distribution, Surface, Value

BUILT_IN = ("building", "bridge")
Point = tuple[float, float]

# Rows: rightwards along the face, up the face, out of the face. The world has x east, y north, z up.
_AXES = {
    "south": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "north": [[-1, 0, 0], [0, 0, 1], [0, 1, 0]],
    "east": [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    "west": [[0, -1, 0], [0, 0, 1], [-1, 0, 0]],
    "up": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
}
_LINE_PARAMETERS = (
    "probability",
    "length_pct",
    "roughness_low_mm",
    "roughness_high_mm",
    "thickness_mm",
    "depth_mm",
)


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class MetaAnnotation(_Record):
    """A line where a crack may appear. Its ranges are its surface's, held within its own limits."""

    line_m: tuple[Point, Point]
    limits: dict[str, tuple[float, float]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if shapely.LineString(self.line_m).length < 0.05:
            raise ValueError(f"the line {self.line_m} is shorter than 5 cm")
        for name, span in self.limits.items():
            if name not in _LINE_PARAMETERS:
                raise ValueError(f"a line cannot limit {name}, only {', '.join(_LINE_PARAMETERS)}")
            PARAMETERS[name].check(name, span)
        return self

    def distribution(self, shared: Distribution) -> Distribution:
        held: dict[str, Value] = {
            name: np.clip(getattr(shared, name), *span).tolist() for name, span in self.limits.items()
        }
        return shared.changed(held)


class Component(_Record):
    """A slab. Face coordinates are metres right and up from `origin_m`, as seen from outside."""

    name: str
    surface: Surface | Literal["ground"]
    facing: Literal["south", "north", "east", "west", "up"]
    origin_m: tuple[float, float, float]
    size_m: tuple[PositiveFloat, PositiveFloat]
    thickness_m: float = Field(0.3, ge=0.15)  # thicker than the deepest cut
    openings_m: tuple[tuple[float, float, float, float], ...] = ()
    meta_annotations: tuple[MetaAnnotation, ...] = ()

    @model_validator(mode="after")
    def _lines_on_face(self) -> Self:
        reach = self.face().buffer(0.01)
        for each in self.meta_annotations:
            if not reach.covers(shapely.LineString(each.line_m)):
                raise ValueError(f"the line {each.line_m} leaves the face of {self.name!r}")
        return self

    @property
    def axes(self) -> Floats:
        return np.array(_AXES[self.facing], dtype=float)

    def openings(self) -> BaseGeometry:
        holes = shapely.union_all([shapely.box(*corners) for corners in self.openings_m])
        return holes.intersection(shapely.box(0, 0, *self.size_m))

    def face(self) -> BaseGeometry:
        return shapely.box(0, 0, *self.size_m).difference(self.openings())

    def to_world(self, points: Floats) -> Floats:
        """(..., 2) face coordinates, or (..., 3) with the height above the face, to (..., 3)."""
        return np.asarray(points @ self.axes[: points.shape[-1]] + self.origin_m)

    def to_face(self, points: Floats) -> Floats:
        return np.asarray((points - np.array(self.origin_m)) @ self.axes.T)

    def blocks(self, eye: Floats, points: Floats) -> Flags:
        """For each of the (n, 3) points, whether this slab lies between it and the eye."""
        start = self.to_face(eye)
        step = self.to_face(points) - start
        step[np.abs(step) < 1e-12] = 1e-12
        corners = np.array([[0, 0, -self.thickness_m], [*self.size_m, 0]])
        crossings = (corners[:, None] - start) / step
        enter, leave = crossings.min(0).max(1), crossings.max(0).min(1)
        return np.asarray((enter < leave) & (leave > 0) & (enter < 1 - 1e-6))


class Scene(_Record):
    format: Literal[1]
    structure: str = Field(pattern=r"^\w")  # it goes into a CSV, where a leading = would be a formula
    components: tuple[Component, ...]

    def hides(self, eye: Floats, points: Floats) -> Flags:
        return np.asarray(np.any([each.blocks(eye, points) for each in self.components], axis=0))


def load_scene(name: str) -> Scene:
    """A built-in scene by name, or a scene file."""
    source = files("configs") / "scenes" / f"{name}.yaml" if name in BUILT_IN else Path(name)
    try:
        return Scene.model_validate(yaml.safe_load(source.read_bytes()))
    except OSError as error:
        raise RequestError(f"{name}: {error.strerror}; built-in scenes: {', '.join(BUILT_IN)}") from error
    except yaml.YAMLError as error:
        raise RequestError(f"{name}: not valid YAML: {error}") from error
    except ValidationError as error:
        causes = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
        raise RequestError(f"{name}: {'; '.join(causes)}") from error
