"""The loop: train, mine the failures, tune, render, train again."""

from collections.abc import Iterator, Sequence
from functools import partial

from loop.budget import Budget, Spent
from loop.challenging import begin, challenge
from loop.clock import OutOfTime, at_most
from loop.records import Decision, Iteration
from loop.stages import load, once, save
from loop.tuning import tune
from loop.workshop import Workshop


def iterate(shop: Workshop, budget: Budget) -> Iterator[Iteration]:
    """Yields every iteration from 0 on, new or stored. Raises Spent if a budget ends the loop early."""
    history: list[Iteration] = []
    for index in range(shop.config.iterations + 1):
        if not (record := shop.folder.iteration(index).record).exists():
            effort = budget.effort(history)
            try:
                with at_most(budget.seconds_for(index, effort) if history else None):
                    save(record, _iteration(shop, history, effort))
            except OutOfTime:
                shop.detector.stop()
                raise Spent(f"the time ran out in iteration {index}") from None
        history.append(load(record, Iteration))
        yield history[-1]


def _iteration(shop: Workshop, history: Sequence[Iteration], effort: float) -> Iteration:
    decision = once(
        shop.folder.iteration(len(history)).decision, Decision, partial(tune, shop, history, effort)
    )
    return challenge(shop, history, decision, effort) if history else begin(shop, decision, effort)
