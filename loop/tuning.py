"""Asks the run's tuner for the next batch."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

from loop.detector.process import LANES
from loop.first_mix import first_mix
from loop.lengths import search_trials
from loop.lineage import latest_kept
from loop.records import Decision, Iteration, Mix, Trial
from loop.run_folder import ModelFolder
from loop.stages import load
from loop.trials import probe
from loop.tuners.choice import TUNERS
from loop.tuners.contract import Consult, Round
from loop.workshop import Purpose, Workshop


def tune(shop: Workshop, history: Sequence[Iteration], effort: float, consult: Consult) -> Decision:
    """It starts from the latest batch that was kept, and sees the tuning photos only."""
    if not history:
        with shop.clock.doing("fitting"):
            return Decision(tuner="none", **dict(first_mix(shop)))
    index, config, folder = len(history), shop.config, shop.folder
    base, latest = folder.iteration(latest_kept(history).index), folder.iteration(index - 1)
    current = Round(
        index=index,
        failures=shop.assessor.score(base, "tuning"),
        mix=load(base.decision, Mix).under(load(latest.decision, Mix)),
        first=load(folder.iteration(0).decision, Mix),
        earlier=[some for each in history for some in _trial_sets(folder.iteration(each.index))],
        share_gains=partial(_share_gains, shop, history),
        probe=partial(probe, shop, base, index),
        side_by_side=shop.cluster.cores if shop.cluster else LANES,
        consult=consult,
        search=config.search.model_copy(update={"trials": search_trials(config, effort)}),
        seed=shop.seed(index, Purpose.SEARCH),
    )
    with shop.clock.doing("trials"):
        return TUNERS[config.tuner](current)


def _trial_sets(model: ModelFolder) -> list[list[Trial]]:
    trials = (load(path, Trial) for path in model.trials())
    return [list(own) for _, own in groupby(trials, lambda each: each.duel)]


def _share_gains(shop: Workshop, history: Sequence[Iteration]) -> list[tuple[float, float]]:
    """Each full training's real share, and how far it led its control on the tuning photos."""
    ap50, folder = partial(shop.assessor.ap50, part="tuning"), shop.folder
    return [
        (each.training.real_share, ap50(folder.iteration(each.index)) - ap50(folder.control(each.index)))
        for each in history
        if each.index and each.control_ap50 is not None
    ]
