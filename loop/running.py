"""Starts or resumes a run, and keeps summary.json, MLflow and the terminal abreast of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from generator.request import renderable
from loop import terminal
from loop.budget import Budget, Spent
from loop.clock import Clock
from loop.config import Config, usable_cores
from loop.control import handover, train_control, verdict
from loop.controller import iterate
from loop.destinations import require_outside
from loop.detector.process import LANES, open_detector
from loop.errors import WaitingForReview
from loop.evaluation_text import failure_text
from loop.mirror import Mirror, mirrored
from loop.records import Manifest, Summary
from loop.rendering import Stock
from loop.run_folder import RunFolder
from loop.stages import load, save
from loop.stored_survey import run_survey
from loop.tables import iteration_text, verdict_text, with_caveat
from loop.workshop import Workshop


class _Views:
    """What shows the state of the run."""

    def __init__(self, folder: RunFolder, mirror: Mirror, caveat: str) -> None:
        self.summary, self._mirror, self._path = Summary(caveat=caveat), mirror, folder.summary

    def update(self, **changes: object) -> None:
        self.summary = self.summary.model_copy(update=changes)
        self._mirror.show(self.summary)
        save(self._path, self.summary)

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
        folder.begin(config, survey.fingerprint)
        save(folder.scenes, stock)
        save(folder.roles, survey)
        if twin:
            folder.take_beginning(twin)
        yield Workshop(config, folder, roles, survey.scale, stock, detector, twin)


def run(shop: Workshop, since: float) -> Summary:
    """`since` is when the work on it began, by the monotonic clock."""
    clock = Clock(shop.folder.clock, since)
    with clock.ticking(), mirrored(load(shop.folder.manifest, Manifest), shop.folder) as mirror:
        views = _Views(shop.folder, mirror, shop.config.caveat)
        with views.recording_the_end():
            _run_loop(shop, Budget(shop, clock), views)
            _conclude(shop, views)
    return views.summary


def _run_loop(shop: Workshop, budget: Budget, views: _Views) -> None:
    config, roles = shop.config, shop.roles
    start = shop.start(shop.folder.start, config.train.model, config.train.offline_model)
    views.update(start=start)
    terminal.say(
        f"{len(roles.train)} train, {len(roles.mined)} mined and {len(roles.sealed)} sealed images, as "
        f"{shop.scale}; {start.model} from {'pretrained' if start.pretrained else 'random'} weights"
    )
    try:
        for iteration in iterate(shop, budget):
            views.update(iterations=(*views.summary.iterations, iteration))
            views.tell(iteration_text(iteration))
    except Spent as spent:
        views.update(ended_by=str(spent))
        terminal.say(f"The loop ends: {spent}.")


def _conclude(shop: Workshop, views: _Views) -> None:
    config = shop.config
    arms = train_control(shop, views.summary.iterations)
    views.tell("The champion on the mined images")
    terminal.console.print(failure_text(shop.assessor.score(arms.champion, "mined")))
    for role in ("mined", "sealed") if config.score_sealed else ("mined",):
        result = verdict(shop, arms, role)
        views.update(**{role: result})
        views.tell(verdict_text(role, result))
    chosen = handover(shop, views.summary.iterations)
    views.update(handover=chosen, sealed_scorings=(scorings := _sealed_scorings(shop.folder, views.summary)))
    if scorings > 1:
        terminal.note(f"the sealed photos have been scored {scorings} times, which flatters the last figure")
    if chosen.real_only and config.iterations:
        terminal.say(
            "The rendered images did not help: a model of real photos alone is best on the mined ones."
        )
    terminal.say(f"The model to use: {shop.folder.root / chosen.weights}")


def _sealed_scorings(folder: RunFolder, summary: Summary) -> int:
    """One for each length of the run at which they were scored."""
    if summary.sealed:
        folder.sealed_scorings.mkdir(exist_ok=True)
        (folder.sealed_scorings / f"after_iteration_{summary.iterations[-1].index}").touch()
    return len(list(folder.sealed_scorings.glob("after_iteration_*")))
