"""Starts or resumes a run, and keeps summary.json, MLflow and the terminal abreast of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from generator.request import renderable
from loop import terminal
from loop.config import Config, usable_cores
from loop.control import train_control, verdict
from loop.controller import iterate
from loop.detector.process import open_detector
from loop.errors import UsageError, WaitingForReview
from loop.records import Iteration, Summary
from loop.rendering import Stock
from loop.run_folder import RunFolder
from loop.stages import load, save
from loop.survey import read_roles, store_roles
from loop.tables import failure_table, verdict_text, with_caveat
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


def run(config: Config, folder: RunFolder) -> Summary:
    for written in (folder.root, config.mlruns):
        if config.data and written.is_relative_to(config.data):
            raise UsageError(f"{written}: lies in the dataset, which is never written to; run from elsewhere")
    folder.changes(config)
    # Bad input is refused before anything is written. The stand-in survey needs the folder first.
    stock = load(folder.scenes, Stock) if folder.has_trained else Stock.of(config.render)
    renderable(stock.scenes_for(0), config.distributions)
    roles = read_roles(config, folder) if config.data else None
    with (
        folder.claimed(config) as manifest,
        terminal.logging_to(folder.log),
        open_detector(
            folder.staged, folder.detector_log, config.device, usable_cores(config.cores)
        ) as detector,
    ):
        shop = Workshop(config, folder, roles or read_roles(config, folder), stock, detector)
        save(folder.scenes, stock)
        store_roles(shop.roles, folder)
        views = _Views(folder, Tracker(manifest, folder), config.caveat)
        with views.recording_the_end():
            _run_stages(shop, views)
        return views.summary


def _run_stages(shop: Workshop, views: _Views) -> None:
    config, roles, start = shop.config, shop.roles, shop.start()
    views.update(start=start)
    terminal.say(
        f"{len(roles.train)} train, {len(roles.mined)} mined and {len(roles.sealed)} sealed images at "
        f"{config.size_px} px; {start.model} from {'pretrained' if start.pretrained else 'random'} weights"
    )
    for iteration, decision in iterate(shop):
        views.update(iterations=(*views.summary.iterations, iteration))
        views.tell(_outcome(iteration))
        views.tracker.log_iteration(iteration, decision)
    arms = train_control(shop, views.summary.iterations)
    views.tell("The champion on the mined images")
    terminal.console.print(failure_table(shop.score(arms.champion, "mined")))
    for role in ("mined", "sealed") if config.score_sealed else ("mined",):
        result = verdict(shop, arms, role)
        views.update(**{role: result})
        views.tell(verdict_text(role, result))
    terminal.say(f"Champion: {arms.champion.weights}")


def _outcome(iteration: Iteration) -> str:
    fate = (
        "the new champion"
        if iteration.accepted
        else f"not above the champion's {iteration.champion_ap50:.3f}"
    )
    return f"Iteration {iteration.index}: mined AP50 {iteration.mined_ap50:.3f}, {fate}"
