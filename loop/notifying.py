"""Runs the user's command when a run ends or waits."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from loop import terminal
from loop.errors import WaitingForReview

_PATIENCE_S = 60


@dataclass(frozen=True)
class Notifier:
    command: str | None
    root: Path

    def tell(self, status: str, error: str = "") -> None:
        """The run's words reach the command as variables, so the shell never reads them as code."""
        if not self.command:
            return
        told = {"CRACKLOOP_STATUS": status, "CRACKLOOP_RUN": str(self.root), "CRACKLOOP_ERROR": error[:2000]}
        try:
            subprocess.run(
                self.command,
                shell=True,
                env=os.environ | told,
                stdin=subprocess.DEVNULL,
                timeout=_PATIENCE_S,
                check=True,
            )
        except subprocess.SubprocessError:  # its text may hold a secret, so it is not repeated
            terminal.note("the --notify command failed")

    @contextmanager
    def telling_the_end(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.tell("waiting" if isinstance(error, WaitingForReview) else "failed", str(error))
            raise
        self.tell("finished")
