"""Keeps MLflow abreast of a run from a thread of its own, so that a slow or lost store cannot hold it up."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Thread

from loop import terminal
from loop.records import Manifest, Summary
from loop.run_folder import RunFolder

_RETRY_S = 30
_SILENCE_S = 60  # at the end of a run, for a store that takes nothing
_STOPPING_S = 3


class Mirror:
    def __init__(self, manifest: Manifest, folder: RunFolder) -> None:
        self._manifest, self._folder, self._changed = manifest, folder, Condition()
        self._due: Summary | None = None
        self._news, self._heard_at, self._failure = 0, time.monotonic(), ""
        self._ending = self._gave_up = False
        Thread(target=self._keep_up, daemon=True).start()

    def show(self, summary: Summary) -> None:
        with self._changed:
            self._due, self._news = summary, self._news + 1
            self._changed.notify_all()

    def finish(self, silence_s: float) -> None:
        """Waits as long as the store keeps taking things."""
        with self._changed:
            self._ending, self._heard_at = True, time.monotonic()
            self._changed.notify_all()
            while self._due and not self._gave_up and time.monotonic() - self._heard_at < silence_s:
                self._changed.wait(0.1)
            if self._due:
                terminal.note("MLflow is behind; `crackloop run --out RUN` brings it up to date")

    def _keep_up(self) -> None:
        from loop.tracking.tracker import Tracker  # seconds of imports, which the run need not wait for

        tracker = None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._due or self._ending)
                if not (summary := self._due):
                    return
                last_try, news = self._ending, self._news
            try:
                tracker = tracker or Tracker(self._manifest, self._folder)
                for _ in tracker.log(summary):
                    self._heard_at = time.monotonic()
            except Exception as error:  # whatever the store's trouble, the run folder has everything
                if (failure := without_credentials(str(error))[:300]) != self._failure:
                    terminal.note(f"MLflow failed, and will be tried again: {failure}")
                with self._changed:
                    self._failure, self._gave_up = failure, last_try
                    if last_try:
                        return
                    self._changed.wait_for(lambda: self._ending, _RETRY_S)
            else:
                with self._changed:
                    self._due = None if news == self._news else self._due


@contextmanager
def mirrored(manifest: Manifest, folder: RunFolder) -> Iterator[Mirror]:
    mirror, silence_s = Mirror(manifest, folder), _SILENCE_S
    try:
        yield mirror
    except KeyboardInterrupt:
        silence_s = _STOPPING_S
        raise
    finally:
        mirror.finish(silence_s)


def without_credentials(text: str) -> str:
    """Drops what stands before a URI's host, and its query."""
    return re.sub(r"(://)(?:\S*@)?([^\s?]*)(?:\?\S*)?", r"\1\2", text)
