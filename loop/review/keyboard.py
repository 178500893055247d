"""Lines from standard input, without ever hanging on it."""

import os
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress


def is_attended() -> bool:
    """A job in the background has a terminal too, but would be stopped if it read from it."""
    if not sys.stdin or not sys.stdin.isatty():
        return False
    with suppress(OSError):  # a terminal that does not control this process cannot stop it
        return os.tcgetpgrp(0) == os.getpgrp()
    return True


def next_line(patience_s: float, is_moot: Callable[[], bool]) -> str:
    """Raises EOFError at the end of input, and TimeoutError if none comes or it is no longer needed."""
    deadline, typed = time.monotonic() + patience_s, b""
    while not typed.endswith(b"\n"):
        if not sys.stdin:
            raise EOFError
        if not select.select([0], [], [], 0.3)[0]:
            if time.monotonic() > deadline or is_moot():
                raise TimeoutError
            continue
        try:
            byte = os.read(0, 1)  # no more, or later lines would wait where `select` cannot see them
        except OSError as error:  # the terminal was closed
            raise EOFError from error
        if not byte and not typed:
            raise EOFError
        typed += byte or b"\n"
    return typed.decode(errors="replace").strip()
