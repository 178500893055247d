"""Asks the run's tuner for the next batch, and measures its trials."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from evaluator.mining.evaluation import evaluate_tally
from evaluator.mining.matching import match
from evaluator.mining.tally import Tally
from generator.errors import RequestError
from generator.parameters import Surface
from loop.errors import TrainingLost
from loop.first_mix import first_mix
from loop.lengths import search_trials
from loop.lineage import latest_kept
from loop.records import Decision, Iteration, Mix, Training, Trial
from loop.run_folder import ModelFolder
from loop.stages import load, save
from loop.translation import surface_scores
from loop.tuners.choice import TUNERS
from loop.tuners.contract import Round
from loop.workshop import Purpose, Workshop


def tune(shop: Workshop, history: Sequence[Iteration], effort: float) -> Decision:
    """It starts from the latest batch that was kept, and sees the tuning photos only."""
    if not history:
        return Decision(tuner="none", **dict(first_mix(shop)))
    index, config, folder = len(history), shop.config, shop.folder
    base = folder.iteration(latest_kept(history).index)
    current = Round(
        index=index,
        failures=shop.assessor.score(base, "tuning"),
        failure_pictures=partial(shop.assessor.failure_pictures, base, "tuning"),
        mix=load(base.decision, Mix),
        first=load(folder.iteration(0).decision, Mix),
        earlier=[some for each in history for some in _trial_sets(folder.iteration(each.index))],
        share_gains=partial(_share_gains, shop, history),
        probe=partial(probe, shop, folder.iteration(index), base, index),
        search=config.search.model_copy(update={"trials": search_trials(config, effort)}),
        seed=shop.seed(index, Purpose.SEARCH),
        caveat=config.caveat,
    )
    return Decision(tuner=config.tuner, **dict(TUNERS[config.tuner](current)))


def probe(
    shop: Workshop, owner: ModelFolder, base: ModelFolder, index: int, mixes: dict[int, Mix], confirming: bool
) -> list[Trial]:
    """Trains a new head for `base` on each mix's frames alone, and scores it on the tuning photos.

    A new head knows only what the frames teach, and real photos would drown their effect.
    The trials share their seeds and give every surface as many frames, so that only the ranges differ.
    """
    search, seed = shop.config.search, shop.seed(index, Purpose.CONFIRMING if confirming else Purpose.PROBE)
    due = {
        owner.trial(number): mix.even() for number, mix in mixes.items() if not owner.trial(number).exists()
    }
    models = {path: ModelFolder(path.with_suffix("")) for path in due}
    title = f"Iteration {index}, trial {' and '.join(str(each + 1) for each in mixes)}"
    brief = Training(parent=None, batches=(), steps=search.steps, seed=seed, real_share=0)
    head = {"real": [], "new_head": True, "learning_rate": shop.config.train.rate(pretrained=False)}
    with suppress(RequestError, TrainingLost):  # ranges that cannot be flown or learnt score nothing
        batches = {models[path].batch: mix for path, mix in due.items()}
        shop.render_mixes(batches, search.frames, seed, f"{title}: rendering")
        jobs = [
            shop.job(each, base, brief, rendered=shop.frames(each.batch), **head) for each in models.values()
        ]
        shop.detector.train(jobs, f"{title}: training")
    for path, mix in due.items():
        ap50 = (
            _objective(shop, models[path], mix)
            if models[path].weights.exists()
            else dict.fromkeys(mix.distributions, 0.0)
        )
        save(path, Trial(mix=mix, confirming=confirming, ap50=ap50))
    for number in mixes:
        shutil.rmtree(owner.trial(number).with_suffix(""), ignore_errors=True)
    return [load(owner.trial(number), Trial) for number in mixes]


def _objective(shop: Workshop, model: ModelFolder, mix: Mix) -> dict[Surface, float]:
    photos = shop.assessor.photos["tuning"]
    predictions = shop.detector.predict(model.weights, photos, shop.config.size_px)
    evaluation = evaluate_tally(Tally(match(photos, predictions)), draws=0)
    own = {surface: score.ap50 for surface, score in surface_scores(evaluation).items()}
    return {name: own.get(name, evaluation.ap50 or 0) for name in mix.distributions}


def _trial_sets(model: ModelFolder) -> list[list[Trial]]:
    trials = [load(path, Trial) for path in model.trials()]
    return [[each for each in trials if each.confirming == side] for side in (False, True)]


def _share_gains(shop: Workshop, history: Sequence[Iteration]) -> list[tuple[float, float]]:
    """Each full training's real share, and how far it led its control on the tuning photos."""
    ap50, folder = partial(shop.assessor.ap50, part="tuning"), shop.folder
    return [
        (each.training.real_share, ap50(folder.iteration(each.index)) - ap50(folder.control(each.index)))
        for each in history
        if each.control_ap50 is not None
    ]
