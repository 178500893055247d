"""The optuna tuner. Each surface has its own search, and one measured trial serves them all."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from generator.parameters import PARAMETERS, Surface
from loop.records import Decision, Mix, Trial
from loop.translation import leads
from loop.tuners.contract import Round
from loop.tuners.sampling import Point, Span, suggest
from loop.tuners.weights import aimed

_STEP, _REACH = 2, 4  # the largest factor from the present ranges, and from the first ones
_RANDOM_TRIALS = 6
_SCENE = "scene "
_UNSEARCHED = ("motion_px", "noise")  # no finding leads to them, and each dimension costs trials
_SEARCHED = [name for name, each in PARAMETERS.items() if each.of != "batch" and name not in _UNSEARCHED]


def search(current: Round) -> Decision:
    """The best trial is mostly the luckiest. So the better third are averaged, and must win every duel."""
    start, exploring = aimed(current.mix, current.failures), current.search.trials
    surfaces = [surface for surface, each in start.distributions.items() if each.weight]
    trials: list[Trial] = []
    wave = max(2, min(current.side_by_side, exploring // 2))  # the later half must learn from the earlier
    for first in range(0, exploring, wave):
        numbers, rounds = range(first, min(first + wave, exploring)), [*current.earlier, trials]
        points = {surface: _next_points(current, surface, rounds, numbers) for surface in surfaces}
        mixes = {
            number: _moved(start, {surface: own[number - first] for surface, own in points.items()})
            for number in numbers
        }
        trials += current.probe(mixes, 0)
    best = {surface: _consensus(current, surface, [*current.earlier, trials]) for surface in surfaces}
    moved = _moved(start, _unbeaten(current, start, best))
    return Decision(tuner="optuna", **dict(moved) | {"real_share": _real_share(current)})


def _unbeaten(current: Round, start: Mix, points: Mapping[Surface, Point]) -> Mapping[Surface, Point]:
    """Ranges that are no better win half of their duels, however noisy the trials are."""
    rival = _moved(start, points)
    for duel in range(1, current.search.duels + 1):
        number = current.search.trials + 2 * (duel - 1)
        old, new = current.probe({number: start, number + 1: rival}, duel)
        if not (points := {name: each for name, each in points.items() if new.beats(old, name)}):
            break
    return points


def _next_points(
    current: Round, surface: Surface, rounds: Sequence[Sequence[Trial]], numbers: range
) -> list[Point]:
    """A round's first trial follows the failures."""
    space, seed = (
        _space(current, surface),
        current.seed + 1000 * numbers[0] + list(current.mix.distributions).index(surface),
    )
    tried = list(_tried(current, surface, rounds))
    points: list[Point] = list(suggest(space, tried, len(numbers), seed, _RANDOM_TRIALS))
    if numbers[0] == 0 and (led := leads(current.failures, surface)):
        points[0] = _clipped(led, space)
    return points


def _consensus(current: Round, surface: Surface, rounds: Sequence[Sequence[Trial]]) -> Point:
    tried, space = (
        sorted(_tried(current, surface, rounds), key=lambda each: -each[1]),
        _space(current, surface),
    )
    better = [point for point, _ in tried[: max(1, len(tried) // 3)]]
    return _clipped({name: np.exp(np.log([each[name] for each in better]).mean()) for name in space}, space)


def _tried(
    current: Round, surface: Surface, rounds: Sequence[Sequence[Trial]]
) -> Iterator[tuple[Point, float]]:
    """Each round probed another model, so a trial counts by its distance from its round's mean."""
    for trials in filter(None, rounds):
        mean = float(np.mean([each.ap50[surface] for each in trials]))
        yield from ((_factors(each.mix, current.mix, surface), each.ap50[surface] - mean) for each in trials)


def _space(current: Round, surface: Surface) -> dict[str, Span]:
    pinned = [name for name, each in current.mix.limits.get(surface, {}).items() if each.pinned]
    return {
        name: Span(min(1, max(1 / _STEP, 1 / _REACH / moved)), max(1, min(_STEP, _REACH / moved)), log=True)
        for name, moved in _factors(current.mix, current.first, surface).items()
        if name not in pinned and _levels(current.mix, surface)[name]  # no factor moves a range of 0
    }


def _levels(mix: Mix, surface: Surface) -> dict[str, float]:
    scenes = mix.scene_weights[surface] if len(mix.scene_weights[surface]) > 1 else {}
    ranges = {name: sum(getattr(mix.distributions[surface], name)) for name in _SEARCHED}
    return ranges | {_SCENE + name: weight for name, weight in scenes.items()}


def _factors(mix: Mix, origin: Mix, surface: Surface) -> dict[str, float]:
    before = _levels(origin, surface)
    return {
        name: level / before[name] if level and before[name] else 1
        for name, level in _levels(mix, surface).items()
    }


def _clipped(point: Point, space: Mapping[str, Span]) -> Point:
    return {name: float(np.clip(point.get(name, 1), each.low, each.high)) for name, each in space.items()}


def _moved(mix: Mix, points: Mapping[Surface, Point]) -> Mix:
    distributions, scenes = dict(mix.distributions), dict(mix.scene_weights)
    for surface, point in points.items():
        distributions[surface] = distributions[surface].scaled(
            {name: point[name] for name in _SEARCHED if name in point}
        )
        scenes[surface] = {
            name: round(each * point.get(_SCENE + name, 1), 3) for name, each in scenes[surface].items()
        }
    return mix.model_copy(update={"distributions": distributions, "scene_weights": scenes}).held()


def _real_share(current: Round) -> float:
    """No probe can tell its effect, so each full training is a trial. The first takes the config's."""
    usual, spread = current.first.real_share, current.search.real_share_spread
    if not spread or usual in (0, 1) or not (gains := current.share_gains()):
        return usual
    space = {"share": Span(max(usual / 2, usual - spread), min((1 + usual) / 2, usual + spread))}
    (point,) = suggest(space, [({"share": share}, gain) for share, gain in gains], 1, current.seed, 2)
    return round(point["share"], 3)
