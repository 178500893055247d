"""Keeps summary.json, MLflow and the report abreast of a run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from loop import terminal
from loop.errors import WaitingForReview
from loop.notifying import Notifier
from loop.pages.report import write_report
from loop.records import Summary
from loop.stages import save
from loop.tables import with_caveat
from loop.tracking.mirror import Mirror
from loop.workshop import Workshop


class Views:
    def __init__(self, shop: Workshop, mirror: Mirror, notifier: Notifier | None) -> None:
        """A resumed run keeps its iterations and its model to use. Its verdicts are made anew."""
        self._folder, self._clock, self._mirror, self._notifier = shop.folder, shop.clock, mirror, notifier
        handover = shop.folder.outcome().handover
        self.summary = Summary(
            caveat=shop.config.caveat,
            iterations=tuple(shop.folder.history()),
            handover=handover and handover.model_copy(update={"sealed_ap50": None}),
            sealed_scorings=shop.folder.times_sealed(),
        )

    def update(self, **changes: object) -> None:
        self._show(changes, report=False)

    def _show(self, changes: dict[str, object], report: bool) -> None:
        self.summary = self.summary.model_copy(update=changes)
        try:
            save(self._folder.summary, self.summary)
            if report:
                self._report()
        finally:  # last, since it takes the report along
            self._mirror.show(self.summary)

    def _report(self) -> None:
        try:
            write_report(self._folder, self._folder.report)
        except Exception as error:  # no view is worth the night
            terminal.note(f"the report could not be written: {error}")

    def publish(self, **changes: object) -> None:
        """In the report too."""
        self._clock.store()
        self._show(changes, report=True)

    def tell(self, score: str) -> None:
        terminal.say(with_caveat(score, self.summary.caveat))

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """For a review, without ending."""
        self.publish(status="waiting")
        if self._notifier:
            self._notifier.tell("waiting")
        try:
            yield
        finally:
            self.update(status="running")

    @contextmanager
    def recording_the_end(self) -> Iterator[None]:
        try:
            yield
        except WaitingForReview:
            self.publish(status="waiting")
            raise
        except BaseException as error:
            with suppress(OSError):  # a full disk must not hide the first cause
                self.publish(status="failed", error=str(error) or "interrupted")
            raise
        self.publish(status="finished")
