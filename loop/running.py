"""Starts or resumes a run, and brings it to its verdict."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from evaluator.grouping.past import Past
from generator.files import whole_file
from generator.request import renderable
from loop import terminal
from loop.budget import Budget
from loop.clock import Clock
from loop.cluster import joined
from loop.config import Config, usable_cores
from loop.config_layers import build_config, earlier_run
from loop.control import handover, train_control, verdict
from loop.controller import iterate
from loop.destinations import require_outside
from loop.detector.process import LANES, open_detector
from loop.errors import DetectorError, Spent
from loop.evaluation_text import failure_text
from loop.field.exporting import export
from loop.illustrating import illustrate
from loop.inheriting import Earlier
from loop.notifying import Notifier
from loop.records import Summary
from loop.rendering import Stock
from loop.review.consulting import consult
from loop.run_folder import ModelFolder, RunFolder
from loop.stages import load, save
from loop.stored_survey import run_survey
from loop.tables import iteration_text, verdict_text
from loop.tracking.mirror import mirrored
from loop.views import Views
from loop.workshop import Workshop


def config_for(
    folder: RunFolder,
    preset: str | None,
    file: Path | None,
    options: Mapping[str, object],
    settings: Sequence[str],
) -> Config:
    """What is not given is as the run has stored it, or else as in the run that it starts from."""
    if stored := folder.stored():
        return build_config(stored.config, preset, file, options, settings)
    if earlier := earlier_run(file, options, settings):
        return build_config(RunFolder(earlier).required().config, preset, file, options, settings)
    return build_config(None, preset, file, options, settings)


def run_in(folder: RunFolder, config: Config, notify: str | None, since: float) -> None:
    notifier = Notifier(notify, folder.root)
    with notifier.telling_the_end(), opened(config, folder, since) as shop:
        run(shop, notifier)


@contextmanager
def opened(
    config: Config, folder: RunFolder, since: float | None = None, twin: RunFolder | None = None
) -> Iterator[Workshop]:
    """Holds the run, with its photos staged and its settings stored. `since` is by the monotonic clock."""
    since, cores = since or time.monotonic(), usable_cores(config.cores)
    for written in (folder.root, config.mlruns):
        require_outside(written, config)
    folder.changes(config)
    is_new = not folder.has_trained
    earlier = Earlier(config, folder) if config.from_run and is_new else None
    past, scale = (earlier.past, earlier.scale) if earlier else (None, None)
    stock = Stock.of(config.render) if is_new else load(folder.scenes, Stock)
    renderable(stock.scenes_for(0), config.distributions)
    with (
        folder.locked(),
        joined(config.cluster, folder.manifest, cores) as cluster,
        terminal.logging_to(folder.log),
        open_detector(folder.detector_log, config.device, cores, LANES) as detector,
    ):
        folder.clear_for(config)
        survey, roles = run_survey(config, folder, past, scale)
        stock = stock.model_copy(update={"zoom": survey.scale.zoom(roles.train)})
        folder.begin(config, survey.fingerprint)
        if is_new:
            save(folder.scenes, stock)
            save(folder.roles, survey)
            with whole_file(folder.past) as out:
                Past.of(roles, past).write(out)
        if earlier:
            earlier.bequeath(folder)
        if twin:
            folder.take_beginning(twin)
        clock = Clock(folder.clock, since)
        yield Workshop(config, folder, roles, survey.scale, stock, detector, clock, cluster, twin)


def run(shop: Workshop, notifier: Notifier | None = None) -> Summary:
    with shop.clock.ticking(), mirrored(shop.folder.required(), shop.folder) as mirror:
        views = Views(shop, mirror, notifier)
        with views.recording_the_end():
            _start(shop, views)
            with shop.clock.doing("other"):
                _run_loop(shop, views)
            with shop.clock.doing("scoring"):
                _conclude(shop, views)
    return views.summary


def _start(shop: Workshop, views: Views) -> None:
    config, roles = shop.config, shop.roles
    start = shop.start(shop.folder.start, config.train.model, config.train.offline_model)
    views.publish(start=start)
    terminal.say(
        f"{len(roles.train)} train, {len(roles.mined)} mined and {len(roles.sealed)} sealed images, as "
        f"{shop.scale}; {start.model} from {'pretrained' if start.pretrained else 'random'} weights"
    )
    for iteration in views.summary.iterations:
        views.tell(iteration_text(iteration))


def _run_loop(shop: Workshop, views: Views) -> None:
    try:
        for iteration in iterate(shop, Budget(shop), partial(consult, shop, views.waiting)):
            history = (*views.summary.iterations, iteration)
            views.tell(iteration_text(iteration))
            illustrate(shop, history)
            views.publish(iterations=history, handover=handover(shop, history))
    except Spent as spent:
        views.update(ended_by=str(spent))
        terminal.say(f"The loop ends: {spent}.")


def _conclude(shop: Workshop, views: Views) -> None:
    config, folder, history = shop.config, shop.folder, views.summary.iterations
    arms = train_control(shop, history)
    illustrate(shop, history)
    views.tell("The champion on the mined images")
    terminal.console.print(failure_text(shop.assessor.score(arms.champion, "mined")))
    if config.score_sealed:
        folder.sealed_scorings.mkdir(exist_ok=True)
        (folder.sealed_scorings / f"after_iteration_{history[-1].index}").touch()
    for role in ("mined", "sealed") if config.score_sealed else ("mined",):
        result = verdict(shop, history, arms, role)
        views.update(**{role: result})
        views.tell(verdict_text(role, result))
    chosen = handover(shop, history, config.score_sealed)
    views.update(handover=chosen, sealed_scorings=(scorings := folder.times_sealed()))
    if scorings > 1:
        terminal.note(f"the sealed photos have been scored {scorings} times, which flatters the last figure")
    if chosen.real_only and len(history) > 1:
        terminal.say(
            "The rendered images did not help: a model of real photos alone is best on the mined ones."
        )
    for model in {arms.champion, ModelFolder((folder.root / chosen.weights).parent)}:
        _export(shop, model)
    terminal.say(f"The model to use: {folder.root / chosen.weights}\nThe report: {folder.report}")


def _export(shop: Workshop, model: ModelFolder) -> None:
    """For `predict` and MLflow's registry. The night's result stands without it."""
    if not model.exported.exists():
        try:
            export(
                shop.detector,
                shop.folder,
                model,
                shop.assessor.tally(model, "mined").confidence,
                model.exported,
            )
        except DetectorError as error:
            terminal.note(f"the export to ONNX failed: {error}")
