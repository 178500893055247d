"""The loop: train, mine the failures, tune, render, train again."""

from collections.abc import Iterator
from functools import partial

from generator.parameters import Distributions
from loop.records import Decision, Iteration
from loop.stages import once
from loop.tuners.choice import TUNERS
from loop.tuners.contract import Round
from loop.workshop import Purpose, Workshop


def iterate(shop: Workshop) -> Iterator[tuple[Iteration, Decision]]:
    """Yields every iteration from 0 on, whether it is new or was stored by an earlier process."""
    champion: Iteration | None = None
    decision = Decision(tuner="none", distributions=shop.stock.starting(shop.config.distributions))
    for index in range(shop.config.iterations + 1):
        model = shop.folder.iteration(index)
        if champion:
            decision = once(
                model.decision, Decision, partial(_tune, shop, index, champion, decision.distributions)
            )
        iteration = once(model.record, Iteration, partial(_challenge, shop, index, champion, decision))
        if iteration.accepted:
            champion = iteration
        yield iteration, decision


def _tune(shop: Workshop, index: int, champion: Iteration, distributions: Distributions) -> Decision:
    model, config = shop.folder.iteration(champion.index), shop.config
    current = Round(
        index=index,
        failures=shop.score(model, "mined"),
        failure_pictures=model.failures / "index.html",
        distributions=distributions,
        probe=partial(shop.probe, index, champion.index),
        trials=config.search.trials,
        seed=shop.seed(index, Purpose.SEARCH),
        caveat=config.caveat,
    )
    return Decision(tuner=config.tuner, distributions=TUNERS[config.tuner](current))


def _challenge(shop: Workshop, index: int, champion: Iteration | None, decision: Decision) -> Iteration:
    parent, batches = None, tuple[int, ...]()
    if champion:
        shop.render(index, decision.distributions)
        parent = champion.index if shop.config.train.warm_start else None
        batches = (*champion.training.batches, index)
    model, training = shop.folder.iteration(index), shop.plan(index, parent, batches)
    start = shop.folder.start if parent is None else shop.folder.iteration(parent)
    shop.train(model, start, training, f"Iteration {index}: training")
    ap50 = shop.score(model, "mined").ap50 or 0
    best = champion.mined_ap50 if champion else -1
    vetoes = _vetoes(shop, index, champion.index) if champion and ap50 > best else ()
    accepted = ap50 > best and not vetoes
    return Iteration(
        index=index,
        accepted=accepted,
        mined_ap50=ap50,
        champion_ap50=ap50 if accepted else best,
        vetoed_by=vetoes,
        training=training,
    )


def _vetoes(shop: Workshop, challenger: int, champion: int) -> tuple[str, ...]:
    """A slice of few groups has no interval, so it is never clearly worse."""
    gain = shop.gain(shop.folder.iteration(challenger), shop.folder.iteration(champion), "mined")
    return tuple(each.name for each in (gain.slices if gain else ()) if each.is_clearly_worse)
