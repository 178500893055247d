"""The loop: train, mine the failures, tune, render, train again."""

from collections.abc import Iterator, Sequence
from functools import partial

from loop.control import control_job
from loop.judging import judge
from loop.lineage import champion_of, latest_kept
from loop.records import Decision, Iteration
from loop.stages import once
from loop.tuning import tune
from loop.workshop import Workshop


def iterate(shop: Workshop) -> Iterator[tuple[Iteration, Decision]]:
    """Yields every iteration from 0 on, whether it is new or was stored by an earlier process."""
    history: list[Iteration] = []
    for index in range(shop.config.iterations + 1):
        model = shop.folder.iteration(index)
        decision = once(model.decision, Decision, partial(tune, shop, history))
        stage = partial(_challenge, shop, history, decision) if history else partial(_begin, shop, decision)
        history.append(once(model.record, Iteration, stage))
        yield history[-1], decision


def _begin(shop: Workshop, decision: Decision) -> Iteration:
    model, training = shop.folder.iteration(0), shop.plan(0, None, (), decision)
    shop.detector.train([shop.job(model, shop.folder.start, training)], "Iteration 0: training")
    ap50 = shop.inspect(model)
    return Iteration(
        index=0, accepted=True, kept=True, mined_ap50=ap50, champion_ap50=ap50, training=training
    )


def _challenge(shop: Workshop, history: Sequence[Iteration], decision: Decision) -> Iteration:
    index, champion, base, warm = (
        len(history),
        champion_of(history),
        latest_kept(history),
        shop.config.train.warm_start,
    )
    model, control, holder = (
        shop.folder.iteration(index),
        shop.folder.control(index),
        shop.folder.iteration(champion.index),
    )
    shop.render(index, decision)
    training = shop.plan(index, base.index if warm else None, (*base.training.batches, index), decision)
    jobs = [shop.job(model, shop.folder.iteration(base.index) if warm else shop.folder.start, training)]
    # From a cold start no training builds on another, so only the last champion needs a control.
    jobs += [control_job(shop, history, index, training)] if warm else []
    shop.detector.train(jobs, f"Iteration {index}: training")
    ap50, gain = shop.inspect(model), partial(shop.assessor.gain, model)
    on_mined, on_judging = gain(holder, "mined"), gain(holder, "judging")
    assert on_mined and on_judging  # a run is refused if its mined photos have no crack
    judgement = judge(ap50, on_mined, on_judging, gain(control, "mined") if warm else None)
    return Iteration(
        index=index,
        **vars(judgement),
        mined_ap50=ap50,
        champion_ap50=ap50 if judgement.accepted else champion.mined_ap50,
        control_ap50=shop.assessor.ap50(control, "mined") if warm else None,
        judged_gain=on_judging.ap50,
        training=training,
    )
