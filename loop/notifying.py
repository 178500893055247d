"""Runs the user's command when a run ends or waits."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loop import terminal
from loop.errors import WaitingForReview

_PATIENCE_S = 60


@contextmanager
def notifying(command: str | None, root: Path) -> Iterator[None]:
    """The run's words reach the command as variables, so the shell never reads them as code."""
    status, message = "finished", ""
    try:
        yield
    except BaseException as error:
        status, message = "waiting" if isinstance(error, WaitingForReview) else "failed", str(error)
        raise
    finally:
        if command:
            told = {"CRACKLOOP_STATUS": status, "CRACKLOOP_RUN": str(root), "CRACKLOOP_ERROR": message[:2000]}
            try:
                subprocess.run(
                    command,
                    shell=True,
                    env=os.environ | told,
                    stdin=subprocess.DEVNULL,
                    timeout=_PATIENCE_S,
                    check=True,
                )
            except subprocess.SubprocessError:  # its text may hold a secret, so it is not repeated
                terminal.note("the --notify command failed")
