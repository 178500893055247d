"""The built-in scenes: seeded families of buildings and bridges, sized by `configs/scenes/`."""

from collections import Counter
from collections.abc import Callable, Iterator
from importlib.resources import files
from typing import Any

import numpy as np
import shapely
import yaml

from generator.parameters import SURFACES
from generator.scenes.rules import STAGES, rule_lines, shortened
from generator.scenes.scene import Component, Group, MetaAnnotation, Rectangle, Scene, Site, Slab
from generator.scenes.slabs import REVEAL_M, face_of, to_world

SETS = {
    "building": ("masonry-building", "plastered-building", "frame-building"),
    "bridge": ("girder-bridge", "arch-bridge"),
}
FAMILIES = tuple(family for members in SETS.values() for family in members)
_Sizes = dict[str, Any]
_Part = tuple[str, str, Slab, bool]  # name, surface, slab, and whether it gets meta-annotations


def built_in_scene(family: str, seed: int) -> Scene:
    rng = np.random.default_rng([seed, FAMILIES.index(family)])
    plan = yaml.safe_load((files("configs") / "scenes" / f"{family}.yaml").read_bytes())
    sizes = {name: _drawn(name, value, rng) for name, value in plan.items()}
    ground = Slab(facing="up", origin_m=(-300, -300, 0), size_m=(600, 600))
    components = {"ground": Component(surface="ground", slab=ground)}
    lines: dict[str, MetaAnnotation] = {}
    counts: Counter[str] = Counter()
    for kind, surface, slab, cracks in _LAYOUTS[plan["layout"]](sizes):
        counts[kind] += 1
        name = f"{kind} {counts[kind]}"
        components[name] = Component.model_validate(
            {"structure": plan["structure"], "surface": surface, "slab": slab}
        )
        if cracks and surface in SURFACES:
            lines |= {f"{name}, line {number}": line for number, line in enumerate(_lines(name, slab), 1)}
    return Scene(
        format=1,
        name=f"{family}:{seed}",
        site=Site(north_deg=round(rng.uniform(0, 360))),
        components=components,
        groups={line.group: Group(stage=STAGES[line.group]) for line in lines.values() if line.group},
        meta_annotations=lines,
    )


def _drawn(name: str, value: Any, rng: np.random.Generator) -> Any:
    if not isinstance(value, list):
        return value
    return round(rng.uniform(*value), 2) if name.endswith("_m") else value[rng.integers(len(value))]


def _lines(component: str, slab: Slab) -> Iterator[MetaAnnotation]:
    face = face_of(slab)
    shapely.prepare(face)
    candidates = rule_lines((0, 0, *slab.size_m), slab.openings_m, slab.facing == "up")
    for left, springing, right, crown in slab.arches_m:  # hinges open square to the arch
        for angle in np.radians([35, 60, 90, 120, 145]):
            ray = np.array([np.cos(angle), np.sin(angle)])
            hinge = [(left + right) / 2, springing] + ray * [(right - left) / 2, crown - springing]
            candidates.append(("flexure", hinge + np.outer([0.03, 1.3], ray)))
    for group, line in candidates:
        for ends in shortened(line):
            if face.covers(shapely.LineString(ends)):
                line_m = to_world(slab, ends).round(3).tolist()
                yield MetaAnnotation(line_m=line_m, component=component, group=group)
                break


def _slab(facing: str, origin: Any, size: Any, thickness_m: float, **holes: Any) -> Slab:
    numbers = {"origin_m": origin, "size_m": size, "thickness_m": thickness_m, **holes}
    return Slab.model_validate({"facing": facing} | {k: np.round(v, 3).tolist() for k, v in numbers.items()})


def _on(wall: Slab, area: Rectangle, out_m: float, thickness_m: float, **holes: Any) -> Slab:
    """A slab parallel to a wall, with its face `out_m` before the wall's."""
    left, bottom, right, top = area
    origin = to_world(wall, np.array([left, bottom, out_m]))
    return _slab(wall.facing, origin, (right - left, top - bottom), thickness_m, **holes)


def _facades(size: _Sizes) -> Iterator[tuple[Slab, int]]:
    """Four blank walls, each with its number of bays. The short ones stand between the long ones."""
    long, short = size["bays"] * size["bay_m"], size["side_bays"] * size["bay_m"]
    height = size["storeys"] * size["storey_m"]
    yield _slab("south", (0, 0, 0), (long, height), 0.3), size["bays"]
    yield _slab("north", (long, short + 0.6, 0), (long, height), 0.3), size["bays"]
    yield _slab("east", (long, 0.3, 0), (short, height), 0.3), size["side_bays"]
    yield _slab("west", (0, short + 0.3, 0), (short, height), 0.3), size["side_bays"]


def _window(size: _Sizes, middle: float, floor: float) -> Rectangle:
    half, sill = size["window_width_m"] / 2, floor + 0.85
    return middle - half, sill, middle + half, sill + size["window_height_m"]


def _joinery(wall: Slab) -> Iterator[_Part]:
    for left, bottom, right, top in wall.openings_m:
        middle = (left + right) / 2
        yield (
            "sill",
            "paint",
            _on(wall, (left - 0.02, bottom - 0.05, right + 0.02, bottom + 0.01), 0.05, 0.16),
            False,
        )
        yield (
            "mullion",
            "paint",
            _on(wall, (middle - 0.03, bottom, middle + 0.03, top), 0.03 - REVEAL_M, 0.05),
            False,
        )


def _roof(size: _Sizes) -> _Part:
    plan = (size["bays"] * size["bay_m"] + 0.6, size["side_bays"] * size["bay_m"] + 1.2)
    return (
        "roof",
        "concrete",
        _slab("up", (-0.3, -0.3, size["storeys"] * size["storey_m"] + 0.2), plan, 0.2),
        False,
    )


def _walled_building(size: _Sizes) -> Iterator[_Part]:
    for blank, bays in _facades(size):
        windows = [
            _window(size, (bay + 0.5) * size["bay_m"], storey * size["storey_m"])
            for storey in range(size["storeys"])
            for bay in range(bays)
        ]
        if blank.facing == "south":  # the door
            windows[0] = (windows[0][0], 0.1, *windows[0][2:])
        wall = _on(blank, (0, 0, *blank.size_m), 0, 0.3, openings_m=windows)
        yield "wall", size["surface"], wall, True
        yield from _joinery(wall)
        yield "drainpipe", "paint", _on(wall, (0.08, 0, 0.16, wall.size_m[1]), 0.1, 0.08), False
    yield _roof(size)


def _framed_building(size: _Sizes) -> Iterator[_Part]:
    column, beam, storey = size["column_m"], size["beam_m"], size["storey_m"]
    for facade, bays in _facades(size):
        width, height = facade.size_m
        lefts = np.linspace(0, width - column, bays + 1)
        for left in lefts:
            yield "column", "concrete", _on(facade, (left, 0, left + column, height), 0, 0.3), True
        for floor in np.arange(size["storeys"]) * storey:
            for left, right in zip(lefts[:-1] + column, lefts[1:], strict=True):
                soffit = floor + storey - beam
                yield "beam", "concrete", _on(facade, (left, soffit, right, floor + storey), 0, 0.3), True
                window = _window(size, (right - left) / 2, 0)
                infill = _on(facade, (left, floor, right, soffit), -0.04, 0.25, openings_m=[window])
                yield "infill", size["surface"], infill, True
                yield from _joinery(infill)
    yield _roof(size)


def _roadway(length: float, width: float, level: float) -> Iterator[_Part]:
    yield "deck", "asphalt", _slab("up", (0, 0.4, level + 0.2), (length, width - 0.8), 0.2), True
    for side in (-0.1, width - 0.4):
        yield "kerb", "concrete", _slab("up", (0, side, level + 0.35), (length, 0.5), 0.35), False
        yield "rail", "paint", _slab("up", (0, side + 0.2, level + 1.3), (length, 0.06), 0.06), False
        for post in np.arange(0.5, length, 4):
            yield "post", "paint", _slab("up", (post, side + 0.21, level + 1.24), (0.05, 0.04), 0.89), False


def _girder_bridge(size: _Sizes) -> Iterator[_Part]:
    span, width, clear, depth = size["span_m"], size["width_m"], size["clearance_m"], size["girder_m"]
    for start in np.arange(size["spans"]) * span:
        yield "girder", "concrete", _slab("south", (start, 0, clear), (span - 0.04, depth), 0.6), True
        yield (
            "girder",
            "concrete",
            _slab("north", (start + span - 0.04, width, clear), (span - 0.04, depth), 0.6),
            True,
        )
    for support in np.arange(size["spans"] + 1) * span:
        yield "pier", "concrete", _slab("west", (support - 0.6, width, 0), (width, clear), 0.6), True
        yield "pier", "concrete", _slab("east", (support + 0.6, 0, 0), (width, clear), 0.6), True
    yield from _roadway(size["spans"] * span, width, clear + depth)


def _arch_bridge(size: _Sizes) -> Iterator[_Part]:
    span, pier, width = size["span_m"], size["pier_m"], size["width_m"]
    crown = size["clearance_m"] + size["rise_m"]
    length, height = size["spans"] * (span + pier) + pier, crown + size["cover_m"]
    lefts = pier + np.arange(size["spans"]) * (span + pier)
    arches = [(left, size["clearance_m"], left + span, crown) for left in lefts]
    for facing, origin in (("south", (0, 0, 0)), ("north", (length, width, 0))):
        yield "spandrel", "masonry", _slab(facing, origin, (length, height), width / 2, arches_m=arches), True
    yield from _roadway(length, width, height)


_LAYOUTS: dict[str, Callable[[_Sizes], Iterator[_Part]]] = {
    "walls": _walled_building,
    "frame": _framed_building,
    "girders": _girder_bridge,
    "arches": _arch_bridge,
}
