"""A scene as plain data, just as its file holds it. Lengths are metres, and z is up."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    model_validator,
)

from generator.mesh import Finish
from generator.parameters import PARAMETERS, SURFACES, Range

Point = tuple[float, float, float]
Rectangle = tuple[float, float, float, float]  # left, bottom, right, top
Weather = Literal["clear", "overcast", "haze", "wet"]
FlightKind = Literal["inspection", "sweep", "orbit", "waypoints"]
Name = Annotated[str, Field(pattern=r"^\w", max_length=60)]  # in a CSV, a leading = would be a formula
AnyCase = BeforeValidator(lambda word: word.strip().casefold() if isinstance(word, str) else word)


def _crack_ranges(ranges: dict[str, Range]) -> dict[str, Range]:
    allowed = [name for name, each in PARAMETERS.items() if each.of == "crack"]
    for name, span in ranges.items():
        if name not in allowed:
            raise ValueError(f"there is no range {name}, only {', '.join(allowed)}")
        PARAMETERS[name].check(name, span)
    return ranges


Ranges = Annotated[dict[str, Range], AfterValidator(_crack_ranges)]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Slab(Record):
    """Its face's coordinates run right and up from `origin_m`, as seen from outside."""

    facing: Annotated[Literal["south", "north", "east", "west", "up"], AnyCase]
    origin_m: Point
    size_m: tuple[PositiveFloat, PositiveFloat]
    thickness_m: PositiveFloat = 0.3
    openings_m: tuple[Rectangle, ...] = ()  # glazed recesses
    arches_m: tuple[Rectangle, ...] = ()  # half ellipses, open right through and down to the ground


class Component(Record):
    """A slab, or the faces of the scan that meet all of `object`, `box_m` and `faces`."""

    structure: Name = "unknown"
    surface: Annotated[Finish, AnyCase]
    slab: Slab | None = None
    object: str | None = None
    box_m: tuple[Point, Point] | None = None
    faces: str | None = Field(None, pattern=r"^faces-\w+\.npy$")  # in the scan's folder
    swap_texture: bool = False
    brick_m: tuple[Annotated[float, Field(ge=0.05)], Annotated[float, Field(ge=0.03)]] | None = None


class Group(Record):
    stage: int = Field(1, ge=1)
    ranges: Ranges = {}


class MetaAnnotation(Record):
    line_m: tuple[Point, Point]
    component: str | None = None  # found from the line, if not given
    group: str | None = None
    ranges: Ranges = {}

    @model_validator(mode="after")
    def _sensible_length(self) -> Self:
        if not 0.05 <= np.linalg.norm(np.subtract(*self.line_m)) <= 30:
            raise ValueError("a line must be 5 cm to 30 m long")
        return self


class ExistingCrack(Record):
    path_m: tuple[Point, ...] = Field(min_length=2)
    thickness_mm: float = Field(20, gt=0, le=500)


class Site(Record):
    latitude: float = Field(42.35, ge=-90, le=90)
    longitude: float = Field(13.4, ge=-180, le=180)
    north_deg: float = 0  # clockwise from y, seen from above
    captured: AwareDatetime | None = None

    @model_validator(mode="before")
    @classmethod
    def _time_has_a_place(cls, given: object) -> object:
        if isinstance(given, dict) and given.get("captured") and not {"latitude", "longitude"} <= set(given):
            raise ValueError("a capture time needs a latitude and a longitude")
        return given


class Waypoint(Record):
    position_m: Point
    look_at_m: Point


class FlightPlan(Record):
    kind: Annotated[FlightKind, AnyCase]
    weight: PositiveFloat = 1
    waypoints: tuple[Waypoint, ...] = ()
    time: AwareDatetime | None = None
    weather: Annotated[Weather, AnyCase] | None = None

    @model_validator(mode="after")
    def _waypoints_fit_the_kind(self) -> Self:
        if bool(self.waypoints) != (self.kind == "waypoints"):
            raise ValueError("a flight of kind waypoints needs waypoints, and no other takes them")
        return self


class Scene(Record):
    format: Literal[1]
    name: str = "scene"  # for messages: the file, or a family and its seed
    scan: Path | None = None
    site: Site = Site()
    distance_m: Range | None = None
    components: dict[Name, Component] = {}
    groups: dict[Name, Group] = {}
    meta_annotations: dict[Name, MetaAnnotation] = {}
    existing_cracks: dict[Name, ExistingCrack] = {}
    flights: tuple[FlightPlan, ...] = Field(
        (FlightPlan(kind="inspection", weight=4), FlightPlan(kind="sweep"), FlightPlan(kind="orbit")),
        min_length=1,
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.distance_m:
            PARAMETERS["distance_m"].check("distance_m", self.distance_m)
        if not self.scan and not self.components:
            raise ValueError("a scene needs a scan or components")
        for name, part in self.components.items():
            of_scan = part.object or part.box_m or part.faces or part.brick_m
            if bool(part.slab) == bool(self.scan) or (part.slab and of_scan):
                raise ValueError(f"component {name!r}: either all are slabs, or all are parts of a scan")
        for name, line in self.meta_annotations.items():
            if line.group is not None and line.group not in self.groups:
                raise ValueError(f"line {name!r}: there is no group {line.group!r}")
            if line.component is not None and line.component not in self.crackable:
                raise ValueError(f"line {name!r}: no component that can crack is called {line.component!r}")
        return self

    @property
    def crackable(self) -> list[str]:
        return [name for name, each in self.components.items() if each.surface in SURFACES]

    def group_of(self, line: MetaAnnotation) -> Group:
        return self.groups.get(line.group or "", Group())

    def ranges_of(self, line: MetaAnnotation) -> Ranges:
        return self.group_of(line).ranges | line.ranges

    def lines_on(self, surface: str) -> dict[str, MetaAnnotation]:
        return {
            name: line
            for name, line in self.meta_annotations.items()
            if line.component and self.components[line.component].surface == surface
        }

    def without(self, groups: Collection[str]) -> "Scene":
        lines = {name: line for name, line in self.meta_annotations.items() if line.group not in groups}
        return self.model_copy(update={"meta_annotations": lines})

    def changed(self, **values: object) -> "Scene":
        return Scene.model_validate({**dict(self), **values})
