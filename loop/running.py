"""Starts or resumes a run, and keeps summary.json, MLflow and the terminal abreast of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from generator.request import renderable
from loop import terminal
from loop.config import Config, usable_cores
from loop.control import handover, train_control, verdict
from loop.controller import iterate
from loop.destinations import require_outside
from loop.detector.process import LANES, open_detector
from loop.errors import WaitingForReview
from loop.evaluation_text import failure_text
from loop.records import Manifest, Summary
from loop.rendering import Stock
from loop.run_folder import RunFolder
from loop.stages import load, save
from loop.stored_survey import run_survey
from loop.tables import iteration_text, verdict_text, with_caveat
from loop.tracking import Tracker
from loop.workshop import Workshop


class _Views:
    """What shows the state of the run."""

    def __init__(self, folder: RunFolder, tracker: Tracker, caveat: str) -> None:
        self.summary, self.tracker, self._path = Summary(caveat=caveat), tracker, folder.summary

    def update(self, **changes: object) -> None:
        self.summary = self.summary.model_copy(update=changes)
        save(self._path, self.summary)
        self.tracker.log_summary(self.summary)

    def tell(self, score: str) -> None:
        terminal.say(with_caveat(score, self.summary.caveat))

    @contextmanager
    def recording_the_end(self) -> Iterator[None]:
        try:
            yield
        except WaitingForReview:
            self.update(status="waiting")
            raise
        except BaseException as error:
            self.update(status="failed", error=str(error) or "interrupted")
            raise
        self.update(status="finished")


@contextmanager
def opened(config: Config, folder: RunFolder, twin: RunFolder | None = None) -> Iterator[Workshop]:
    """Holds the run, with its photos staged and its settings stored."""
    for written in (folder.root, config.mlruns):
        require_outside(written, config)
    folder.changes(config)
    stock = load(folder.scenes, Stock) if folder.has_trained else Stock.of(config.render)
    renderable(stock.scenes_for(0), config.distributions)
    with (
        folder.locked(),
        terminal.logging_to(folder.log),
        open_detector(folder.detector_log, config.device, usable_cores(config.cores), LANES) as detector,
    ):
        folder.clear_for(config)
        survey, roles = run_survey(config, folder)
        stock = stock.model_copy(update={"zoom": survey.scale.zoom(roles.train)})
        folder.begin(config)
        save(folder.scenes, stock)
        save(folder.roles, survey)
        if twin:
            folder.take_beginning(twin)
        yield Workshop(config, folder, roles, survey.scale, stock, detector, twin)


def run(shop: Workshop) -> Summary:
    views = _Views(
        shop.folder, Tracker(load(shop.folder.manifest, Manifest), shop.folder), shop.config.caveat
    )
    with views.recording_the_end():
        _run_stages(shop, views)
    return views.summary


def _run_stages(shop: Workshop, views: _Views) -> None:
    config, roles = shop.config, shop.roles
    start = shop.start(shop.folder.start, config.train.model, config.train.offline_model)
    views.update(start=start)
    terminal.say(
        f"{len(roles.train)} train, {len(roles.mined)} mined and {len(roles.sealed)} sealed images, as "
        f"{shop.scale}; {start.model} from {'pretrained' if start.pretrained else 'random'} weights"
    )
    for iteration, decision in iterate(shop):
        views.update(iterations=(*views.summary.iterations, iteration))
        views.tell(iteration_text(iteration))
        views.tracker.log_iteration(iteration, decision)
    arms = train_control(shop, views.summary.iterations)
    views.tell("The champion on the mined images")
    terminal.console.print(failure_text(shop.assessor.score(arms.champion, "mined")))
    for role in ("mined", "sealed") if config.score_sealed else ("mined",):
        result = verdict(shop, arms, role)
        views.update(**{role: result})
        views.tell(verdict_text(role, result))
    views.update(handover=(chosen := handover(shop, views.summary.iterations)))
    if chosen.real_only and config.iterations:
        terminal.say(
            "The rendered images did not help: a model of real photos alone is best on the mined ones."
        )
    terminal.say(f"The model to use: {shop.folder.root / chosen.weights}")
