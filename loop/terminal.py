"""Messages and progress bars. They go to standard error, and as plain lines to the run's log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

# Without markup, so that a tag or a path is shown as the user wrote it.
console = Console(stderr=True, markup=False, highlight=False, emoji=False)
_log = logging.getLogger("crackloop")
_log.setLevel(logging.INFO)
_log.propagate = False
_TELL_EVERY_S = 120


def say(message: str) -> None:
    console.print(message, soft_wrap=True)
    _log.info(message)


def note(*notes: str) -> None:
    for each in notes:
        say(f"Note: {each}.")


def show(*parts: RenderableType) -> None:
    """A command's result, on standard output."""
    out = Console(markup=False, highlight=False, emoji=False)
    for part in parts:
        out.print(part, soft_wrap=isinstance(part, str))


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    _log.addHandler(handler)
    try:
        yield
    except Exception:
        _log.exception("The run stopped")
        raise
    finally:
        _log.removeHandler(handler)
        handler.close()


@contextmanager
def progress(title: str, total: int | None = None, quiet: bool = False) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances the bar. Unless `quiet`, the time taken is told at the end."""
    began = time.monotonic()
    columns = TextColumn("{task.description}", markup=False), BarColumn()
    counts = (MofNCompleteColumn(), TimeRemainingColumn()) if total else ()
    shown = console.is_terminal
    with Progress(*columns, *counts, console=console, transient=True, disable=not shown) as bar:
        task = bar.add_task(title, total=total)
        told = began

        def advance(amount: int) -> None:
            nonlocal told
            bar.advance(task, amount)
            if time.monotonic() - told > _TELL_EVERY_S:  # for `status`, and for a log in place of a terminal
                told = time.monotonic()
                (_log.info if shown else say)(f"{title}: {bar.tasks[0].completed:.0f} of {total}")

        yield advance
    if (seconds := time.monotonic() - began) >= 1 and not quiet:
        say(f"{title}: {seconds:.0f} s")
