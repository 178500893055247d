"""A damage state: which meta-annotations of one surface have cracked, and how far."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from generator.damage.cracks import Crack, draw_crack, stray_m
from generator.damage.cut import Cut
from generator.damage.joints import joints_at
from generator.parameters import Distribution, Surface
from generator.scenes.model import Model
from generator.surfaces.facing import Facing

_SPALL_DEPTH_M = 0.008


@dataclass(frozen=True)
class Opened:
    """A crack as it is at one severity."""

    name: str
    cuts: list[Cut]
    drawn: dict[str, float]


class Damage:
    """Each line has its own random stream, so a crack is drawn only if seen, and is the same at any stage."""

    def __init__(
        self, model: Model, surface: Surface, shared: Distribution, facing: Facing, seed: int
    ) -> None:
        self._model, self._surface, self._shared, self._facing, self._seed = (
            model,
            surface,
            shared,
            facing,
            seed,
        )
        self._lines = model.scene.lines_on(surface)
        self._cracks: dict[str, Crack] = {}

    def growths(self, severity: float) -> dict[str, float]:
        """From above 0 to 1, for each line that has cracked by this severity: never none."""
        scene = self._model.scene
        stages = {name: scene.group_of(self._lines[name]).stage for name in self._cracked}
        last, first = (
            max(each.stage for each in (*scene.groups.values(), *map(scene.group_of, self._lines.values()))),
            min(stages.values()),
        )
        onsets = {name: 0 if stage == first else (stage - 1) / last for name, stage in stages.items()}
        return {
            name: (severity - onset) / (1 - onset)
            for name, onset in onsets.items()
            if severity > onset + 1e-9
        }

    def crack(self, name: str) -> Crack:
        if name not in self._cracks:
            rng, chart = self._rng(name, 1), self._model.chart(name)
            joints = joints_at(self._model, chart, self._facing) if self._surface == "masonry" else None
            drawn = self._distribution(name).draw("crack", rng) | {"probability": self._chances[name][0]}
            self._cracks[name] = draw_crack(chart.line, drawn, joints, rng)
        return self._cracks[name]

    def stray_m(self, name: str) -> float:
        """How far from its line a crack can reach, known without drawing it."""
        return stray_m(np.array(self._lines[name].line_m), self._distribution(name).roughness_low_mm[1])

    def opened(self, name: str, growth: float) -> Opened:
        crack, chart = self.crack(name), self._model.chart(name)
        depth_m = crack.drawn["depth_mm"] / 1000 * (0.5 + 0.5 * growth)
        cuts = [
            Cut(chart, crack.spalled(growth), _SPALL_DEPTH_M, True),
            Cut(chart, crack.outline(growth), depth_m),
        ]
        return Opened(
            name, [cut for cut in cuts if not cut.outline.is_empty], crack.drawn | {"growth": growth}
        )

    @cached_property
    def _chances(self) -> dict[str, tuple[float, float]]:
        """Each line's probability, and the throw that must fall below it."""
        level = self._rng("", 0).random()  # shared, so that whole states are light or heavy
        spans = {name: self._distribution(name).probability for name in self._lines}
        throws = self._rng("", 1).random(len(spans))
        return {
            name: (low + level * (high - low), throw)
            for (name, (low, high)), throw in zip(spans.items(), throws, strict=True)
        }

    @cached_property
    def _cracked(self) -> list[str]:
        odds = {name: throw / chance for name, (chance, throw) in self._chances.items() if chance}
        if not odds:
            raise self._model.refusal(
                f"every line on {self._surface} has probability 0; give it weight 0 instead"
            )
        return [name for name, each in odds.items() if each < 1] or [min(odds, key=odds.__getitem__)]

    def _distribution(self, name: str) -> Distribution:
        own = self._model.scene.ranges_of(self._lines[name])
        return self._shared.within(own, self._surface) if own else self._shared

    def _rng(self, name: str, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, zlib.crc32(name.encode()), purpose])
