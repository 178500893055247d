"""The loop: train, mine the failures, tune, render, train again."""

from collections.abc import Iterator
from functools import partial

from loop.budget import Budget
from loop.challenging import begin, challenge
from loop.clock import OutOfTime, at_most
from loop.errors import Spent
from loop.records import Decision, Iteration
from loop.stages import load, once, save
from loop.tuners.contract import Consult
from loop.tuning import tune
from loop.workshop import Workshop


def iterate(shop: Workshop, budget: Budget, consult: Consult) -> Iterator[Iteration]:
    """Yields each iteration that the run still lacks. Raises Spent if the loop ends early."""
    history = shop.folder.history()
    for index in range(len(history), shop.config.iterations + 1):
        model, effort = shop.folder.iteration(index), budget.effort(history)
        try:
            with at_most(budget.seconds_for(index, effort) if history else None):
                mix = once(model.decision, Decision, partial(tune, shop, history, effort, consult))
                save(
                    model.record,
                    challenge(shop, history, mix, effort) if history else begin(shop, mix, effort),
                )
        except OutOfTime:
            shop.detector.stop()
            raise Spent(f"the time ran out in iteration {index}") from None
        history.append(load(model.record, Iteration))
        yield history[-1]
