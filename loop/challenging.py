"""Trains an iteration's model, and sets it against the champion."""

from collections.abc import Sequence
from functools import partial

from loop.control import control_job
from loop.errors import DetectorError, TrainingLost
from loop.judging import judge
from loop.lineage import champion_of, latest_kept
from loop.records import Iteration, Mix
from loop.workshop import Workshop

_MOST_LOST = 3  # in a row


def begin(shop: Workshop, mix: Mix, effort: float) -> Iteration:
    """An inherited champion is only scored."""
    model, training, inherited = (
        shop.folder.iteration(0),
        shop.plan(0, None, (), mix, effort),
        shop.folder.inherited(),
    )
    if inherited:
        training = training.model_copy(update={"steps": inherited.steps, "batches": (0,)})
    else:
        with shop.clock.doing("training"):
            shop.detector.train([shop.job(model, shop.folder.start, training)], "Iteration 0: training")
    with shop.clock.doing("scoring"):
        ap50 = shop.inspect(model)
        control_ap50 = shop.assessor.ap50(shop.folder.control(0), "mined") if inherited else None
    return Iteration(
        index=0,
        accepted=True,
        kept=True,
        mined_ap50=ap50,
        champion_ap50=ap50,
        control_ap50=control_ap50,
        training=training,
        frames=inherited.frames if inherited else 0,
    )


def challenge(shop: Workshop, history: Sequence[Iteration], mix: Mix, effort: float) -> Iteration:
    index, base, warm = len(history), latest_kept(history), shop.config.train.warm_start
    with shop.clock.doing("rendering"):
        frames, skipped = shop.render(index, mix, effort)
    training = shop.plan(index, base.index if warm else None, (*base.training.batches, index), mix, effort)
    start = shop.folder.iteration(base.index) if warm else shop.folder.start
    jobs = [shop.job(shop.folder.iteration(index), start, training)]
    # From a cold start no training builds on another, so only the last champion needs a control.
    jobs += [control_job(shop, history, index, training)] if warm else []
    unjudged = Iteration(
        index=index,
        champion_ap50=history[-1].champion_ap50,
        training=training,
        frames=frames,
        skipped_frames=skipped,
    )
    try:
        with shop.clock.doing("training"):
            shop.detector.train(jobs, f"Iteration {index}: training")
        with shop.clock.doing("scoring"):
            return unjudged.model_copy(update=_judged(shop, index, champion_of(history)))
    except TrainingLost as error:
        if sum(bool(each.failure) for each in history[1 - _MOST_LOST :]) == _MOST_LOST - 1:
            raise DetectorError(f"{_MOST_LOST} challengers in a row were lost: {error}") from error
        return unjudged.model_copy(update={"failure": str(error)})


def _judged(shop: Workshop, index: int, champion: Iteration) -> dict[str, object]:
    model, holder = shop.folder.iteration(index), shop.folder.iteration(champion.index)
    control = shop.folder.control(index) if shop.config.train.warm_start else None
    ap50, gain = shop.inspect(model), partial(shop.assessor.gain, model)
    on_mined, on_judging = gain(holder, "mined"), gain(holder, "judging")
    assert on_mined and on_judging  # a run is refused if its mined photos have no crack
    judgement = judge(ap50, on_mined, on_judging, gain(control, "mined") if control else None)
    return vars(judgement) | {
        "mined_ap50": ap50,
        "champion_ap50": ap50 if judgement.accepted else champion.champion_ap50,
        "control_ap50": shop.assessor.ap50(control, "mined") if control else None,
        "judged_gain": on_judging.ap50,
    }
