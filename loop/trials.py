"""Measures optuna's trials, on this machine or on a cluster."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from threading import Event

from evaluator.mining.evaluation import evaluate_tally
from evaluator.mining.matching import match
from evaluator.mining.tally import Tally
from evaluator.photo import Photo
from generator.errors import RequestError
from generator.parameters import SURFACES, Surface
from loop import terminal
from loop.detector.jobs import PROCESSOR, Train
from loop.detector.process import Detector, open_detector
from loop.errors import TrainingLost
from loop.records import Mix, Training, Trial
from loop.run_folder import ModelFolder
from loop.stages import load, save
from loop.translation import surface_scores
from loop.workshop import Purpose, Workshop

_Objective = dict[Surface, float]
_NOTHING: _Objective = dict.fromkeys(SURFACES, 0)


def probe(shop: Workshop, base: ModelFolder, index: int, mixes: dict[int, Mix], duel: int) -> list[Trial]:
    """Trains a new head for `base` on each mix's frames alone, and scores it on the tuning photos.

    A new head knows only what the frames teach, and real photos would drown their effect.
    The trials share their seeds and give every surface as many frames, so that only the ranges differ.
    """
    search, seed = shop.config.search, shop.seed(index, Purpose.PROBE, duel)
    paths = {number: shop.folder.iteration(index).trial(number) for number in mixes}
    due = {path: mixes[number].even() for number, path in paths.items() if not path.exists()}
    models = [ModelFolder(path.with_suffix("")) for path in due]
    title = f"Iteration {index}, trial {' and '.join(str(each + 1) for each in mixes)}"
    brief = Training(parent=None, batches=(), steps=search.steps, seed=seed, real_share=0)
    head = {"real": [], "new_head": True, "learning_rate": shop.config.train.rate(pretrained=False)}
    objectives = [_NOTHING] * len(due)
    with suppress(RequestError):  # ranges that cannot be flown score nothing
        batches = {model.batch: mix for model, mix in zip(models, due.values(), strict=True)}
        shop.render_mixes(batches, search.frames, seed, f"{title}: rendering")
        jobs = [shop.job(each, base, brief, rendered=shop.frames(each.batch), **head) for each in models]
        objectives = _measured_anywhere(shop, jobs, f"{title}: training")
    for (path, mix), ap50 in zip(due.items(), objectives, strict=True):
        save(path, Trial(mix=mix, duel=duel, ap50={name: ap50[name] for name in mix.distributions}))
    for path in paths.values():
        shutil.rmtree(path.with_suffix(""), ignore_errors=True)
    return [load(path, Trial) for path in paths.values()]


def _measured_anywhere(shop: Workshop, jobs: Sequence[Train], title: str) -> list[_Objective]:
    """A GPU of this machine's own is faster than a core of each node."""
    photos = shop.assessor.photos["tuning"]
    if not jobs or not shop.cluster or shop.detector.device != PROCESSOR:
        return _measured(shop.detector, jobs, photos, title)
    stop, call = Event(), shop.cluster.call
    with terminal.progress(title), ThreadPoolExecutor(len(jobs)) as pool:
        try:
            return list(pool.map(lambda job: call(partial(_measured_alone, job, photos, title), stop), jobs))
        finally:
            stop.set()


def _measured_alone(job: Train, photos: Sequence[Photo], title: str) -> _Objective:
    with open_detector(job.out.with_name("detector.log"), "cpu", cores=1) as detector:
        return _measured(detector, [job], photos, title)[0]


def _measured(
    detector: Detector, jobs: Sequence[Train], photos: Sequence[Photo], title: str
) -> list[_Objective]:
    try:
        detector.train(jobs, title)
    except TrainingLost as error:  # ranges that cannot be learnt score nothing
        terminal.note(f"{title} scores nothing: {error}")
    return [_objective(detector, job, photos) if job.out.exists() else _NOTHING for job in jobs]


def _objective(detector: Detector, job: Train, photos: Sequence[Photo]) -> _Objective:
    evaluation = evaluate_tally(Tally(match(photos, detector.predict(job.out, photos, job.size_px))), draws=0)
    own = {surface: score.ap50 for surface, score in surface_scores(evaluation).items()}
    return {name: own.get(name, evaluation.ap50 or 0) for name in SURFACES}
