"""The shape of a crack, in the chart of its meta-annotation, at any stage of its growth."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from generator.arrays import Floats
from generator.damage.curves import noise, normals, perturbed, pinned, resampled, stations
from generator.damage.joints import Joints, along_joints

_STEP_M = 0.006
_MOST_STEPS = 350  # a longer line is drawn at a coarser scale
_LOW, _HIGH = (58.0, 30.0, 15.0), (5.8, 2.3)  # wavelengths of the two bands, in steps


@dataclass(frozen=True)
class Strand:
    path: Floats  # (n, 2)
    sides: Floats  # (2, n, 2): from the path to each edge, when fully grown
    births: Floats  # (n,): the growth at which each point opens
    tips: tuple[bool, bool]  # whether each end is free, and so tapers

    def outline(self, growth: float) -> BaseGeometry:
        grown = np.flatnonzero(self.births <= growth)
        if len(grown) < 3:
            return shapely.Polygon()
        index, count = grown - grown[0], len(self.path)
        free = self.tips[0] or grown[0] > 0, self.tips[1] or grown[-1] < count - 1
        to_tip = np.minimum(index if free[0] else count, index[::-1] if free[1] else count)
        width = np.clip(0.2 + 5 * to_tip / count, 0, 1) * (0.5 + 0.5 * growth)
        left, right = self.path[grown] + self.sides[:, grown] * np.reshape(width, (-1, 1))
        # The edges cross themselves in tight bends.
        return shapely.make_valid(
            shapely.Polygon([*left, *right[::-1]]), method="structure", keep_collapsed=False
        )


@dataclass(frozen=True)
class Crack:
    strands: list[Strand]  # the main one first
    spalls: list[tuple[float, BaseGeometry]]  # each with the growth at which it falls off
    drawn: dict[str, float]

    def path(self, growth: float = 1) -> Floats:
        main = self.strands[0]
        return np.asarray(main.path[main.births <= max(growth, float(main.births.min()))])

    def outline(self, growth: float = 1) -> BaseGeometry:
        return shapely.union_all([strand.outline(growth) for strand in self.strands])

    def spalled(self, growth: float = 1) -> BaseGeometry:
        return shapely.union_all([patch for birth, patch in self.spalls if birth <= growth])


def draw_crack(
    line: Floats, drawn: Mapping[str, float], joints: Joints | None, rng: np.random.Generator
) -> Crack:
    """`line` is (2, 2), and `drawn` has a value for each parameter of a crack."""
    # Streams of their own, so that changing one parameter leaves the rest of the crack as it was.
    pen, branching, mapping, spalling = (_Pen(drawn, line, joints, each) for each in rng.spawn(4))
    covered = drawn["length_pct"] / 100
    first = pen.rng.uniform(0, 1 - covered)
    path = pen.rough(
        line[0] + np.outer([first, first + covered], line[1] - line[0]), drawn["roughness_low_mm"]
    )
    from_seed = np.abs(np.linspace(0, 1, len(path)) - pen.rng.uniform(0.2, 0.8))
    main = pen.strand(path, 1, from_seed / from_seed.max(), (True, True))
    branches, net, spalls = (
        list(branching.branches(main)),
        list(mapping.net(main)),
        list(spalling.spalls(main)),
    )
    counted = {
        "length_m": stations(path)[-1],
        "branches": len(branches),
        "map_edges": len(net),
        "spalls": len(spalls),
    }
    return Crack([main, *branches, *net], spalls, {**drawn, **counted})


def stray_m(line: Floats, roughness_low_mm: float) -> float:
    return 0.003 * roughness_low_mm + 80 * _step_m(line)  # the widest net, or the longest branch


def _step_m(line: Floats) -> float:
    return max(_STEP_M, float(np.linalg.norm(line[1] - line[0])) / _MOST_STEPS)


@dataclass(frozen=True)
class _Pen:
    drawn: Mapping[str, float]
    line: Floats
    joints: Joints | None
    rng: np.random.Generator

    @property
    def step_m(self) -> float:
        return _step_m(self.line)

    def rough(self, ends: Floats, wander_mm: float) -> Floats:
        path = perturbed(resampled(ends, self.step_m), wander_mm, _LOW, self.rng)
        if self.joints:
            path = resampled(along_joints(path, self.joints, self.step_m, self.rng), self.step_m)
        return perturbed(path, self.drawn["roughness_high_mm"], _HIGH, self.rng)

    def strand(self, path: Floats, width: float, births: Floats, tips: tuple[bool, bool]) -> Strand:
        spread = self.drawn["unevenness"]
        swell = spread * noise(len(path), (14, 7), self.rng) - spread**2 / 2  # keeps the mean width
        chips = [0.2 * noise(len(path), (2.5,), self.rng) - 0.02 for _ in range(2)]
        chipped = np.exp(np.minimum(swell, 1) + chips)
        halves_m = width * self.drawn["thickness_mm"] / 2000 * chipped * [[1], [-1]]
        return Strand(path, normals(path) * halves_m[..., None], births, tips)

    def places(self, main: Strand, per_m: float) -> list[int]:
        count = self.rng.poisson(per_m * stations(main.path)[-1])
        return [int(each * len(main.path)) for each in self.rng.uniform(0.1, 0.9, count)]

    def branches(self, main: Strand) -> Iterator[Strand]:
        across, up = main.path[-1] - main.path[0]
        for root in self.places(main, self.drawn["branches_per_m"]):
            start, birth = main.path[root], main.births[root]
            angle = np.arctan2(up, across) + self.rng.choice([-1, 1]) * self.rng.uniform(0.4, 1.3)
            reach_m = self.rng.uniform(12, 55) * self.step_m * (1 if root > main.births.argmin() else -1)
            end = start + reach_m * np.array([np.cos(angle), np.sin(angle)])
            path = self.rough(np.array([start, end]), self.drawn["roughness_low_mm"] / 2)
            path = (
                np.concatenate([resampled(np.array([start, path[0]]), self.step_m)[:-1], path])
                if self.joints
                else pinned(path, start)
            )
            yield self.strand(
                path, self.rng.uniform(0.35, 0.7), np.linspace(birth, 1, len(path)), (False, True)
            )

    def net(self, main: Strand) -> Iterator[Strand]:
        """Shrinkage cracks outline cells, as Voronoi edges do."""
        if self.rng.random() >= self.drawn["map_pattern"]:
            return
        centre, cell_m = main.path[main.births.argmin()], self.rng.uniform(16, 28) * self.step_m
        lattice = np.stack(np.meshgrid(range(-3, 4), range(-3, 4)), axis=-1).reshape(-1, 2)
        seeds = shapely.multipoints(
            centre + cell_m * (lattice + self.rng.uniform(-0.45, 0.45, lattice.shape))
        )
        radii_m = cell_m * self.rng.uniform(1.7, 2.7, 2)
        for edge in shapely.get_parts(shapely.voronoi_polygons(seeds, only_edges=True)):
            ends = shapely.get_coordinates(edge)
            out = np.linalg.norm((ends - centre) / radii_m, axis=1)
            if out.max() < 1 and edge.length > self.step_m and self.rng.random() < 0.9:
                path = perturbed(resampled(ends, self.step_m), 40 * cell_m, (15.0,), self.rng)
                path = pinned(perturbed(path, 0.6 * self.drawn["roughness_high_mm"], _HIGH, self.rng), *ends)
                yield self.strand(
                    path, self.rng.uniform(0.3, 0.7), np.linspace(out[0], out[1], len(path)), (False, False)
                )

    def spalls(self, main: Strand) -> Iterator[tuple[float, BaseGeometry]]:
        angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
        for place in self.places(main, self.drawn["spalls_per_m"]):
            size_m = self.rng.uniform(0.4, 1.2) * (0.015 + self.drawn["thickness_mm"] / 500)
            radii_m = size_m * np.exp(0.25 * noise(len(angles), (7, 2), self.rng))
            sideways = normals(main.path)[place]
            axes = np.array([sideways, self.rng.uniform(1.2, 2.5) * np.array([-sideways[1], sideways[0]])])
            ring = radii_m[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]) @ axes
            birth = self.rng.uniform(max(0.4, main.births[place]), 1)
            yield (
                birth,
                shapely.Polygon(main.path[place] + ring + self.rng.uniform(-0.4, 0.4) * size_m * sideways),
            )
