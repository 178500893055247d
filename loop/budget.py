"""Whether there is to be another iteration, and how large."""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from loop.costs import Costs
from loop.errors import Spent, UsageError
from loop.lineage import champion_of
from loop.pruning import prune
from loop.records import Iteration, Record
from loop.speeds import bytes_in, measure_speeds
from loop.stages import load, save
from loop.workshop import Workshop

_EFFORTS = [each / 20 for each in range(20, 4, -1)]  # under a quarter, an iteration is mostly overhead
_MARGIN = 1.1  # on every estimate
_PHOTOS = 8


class Size(Record):
    effort: float


class Budget:
    def __init__(self, shop: Workshop) -> None:
        self._shop, self._clock, self._slowness = shop, shop.clock, 1.0
        self._last: tuple[float, float] | None = None  # when an iteration began, and its estimate

    def effort(self, history: Sequence[Iteration]) -> float:
        """For the next iteration. One that was begun keeps its size."""
        index, path = len(history), self._shop.folder.iteration(len(history)).size
        self._learn()
        if history:
            self._check_plateau(history)
            self._check_disk(history)
        if not path.exists():
            save(path, Size(effort=(effort := self._fitting_effort(index))))
            if self._shop.config.hours:
                self._last = self._clock.busy_seconds, sum(self._costs.iteration(index, effort).values())
        return load(path, Size).effort

    def seconds_for(self, index: int, effort: float) -> float | None:
        """After that, the iteration is given up, so that the run still ends in time."""
        if not self._shop.config.hours:
            return None
        return self._left() - _MARGIN * self._slowness * sum(self._costs.ending(index, effort).values())

    def _learn(self) -> None:
        if self._last:
            began, estimate = self._last
            self._slowness, self._last = min(max((self._clock.busy_seconds - began) / estimate, 0.5), 3), None

    def _fitting_effort(self, index: int) -> float:
        config = self._shop.config
        if not config.hours:
            return 1
        last = max(index, min(1, config.iterations))  # iteration 0 must leave room for a challenger
        for effort in _EFFORTS:
            parts = [
                *(self._costs.iteration(each, effort) for each in range(index, last + 1)),
                self._costs.ending(last, effort),
            ]
            if (
                needed := _MARGIN * self._slowness * sum(sum(each.values()) for each in parts)
            ) <= self._left():
                return effort
        if index:
            raise Spent(f"another iteration would not fit in {config.hours:g} hours")
        least = (self._clock.seconds + needed) / 3600
        raise UsageError(
            f"{config.hours:g} hours do not fit one iteration; give --hours {1.2 * least:.2g} or more"
        )

    def _left(self) -> float:
        return 3600 * (self._shop.config.hours or 0) - self._clock.seconds

    def _check_plateau(self, history: Sequence[Iteration]) -> None:
        if (plateau := self._shop.config.plateau) and history[-1].index - champion_of(
            history
        ).index >= plateau:
            raise Spent(f"no new champion in the last {plateau} iterations")

    def _check_disk(self, history: Sequence[Iteration]) -> None:
        """The next iteration is taken to need what the larger of the last two did."""
        folder, cap = self._shop.folder, self._shop.config.disk_gb
        growth = max(bytes_in(folder.iteration(each.index).root) for each in history[-2:])

        def fits() -> bool:
            within_cap = not cap or bytes_in(folder.root) + 2 * growth <= 1e9 * cap
            return within_cap and 2 * growth <= shutil.disk_usage(folder.root).free

        if not fits():
            prune(self._shop, history)
            if not fits():
                raise Spent(f"another iteration would not fit {f'in {cap:g} GB' if cap else 'on the disk'}")

    @cached_property
    def _costs(self) -> Costs:
        shop, roles = self._shop, self._shop.roles
        with TemporaryDirectory(prefix="crackloop-") as scratch:
            start = shop.folder.start.weights
            speeds = measure_speeds(
                shop.config, shop.stock, roles.train[:_PHOTOS], shop.detector, start, Path(scratch)
            )
        mined, sealed = (sum(len(photo.tiles) for photo in each) for each in (roles.mined, roles.sealed))
        return Costs(shop.config, speeds, len(shop.real), mined, sealed)
