"""Ties a worker process to the one that started it."""

import ctypes
import signal

_SET_PARENT_DEATH_SIGNAL = 1


def end_with_parent() -> None:
    """The kernel does it, so it holds after kill -9 and for a worker that hangs."""
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
