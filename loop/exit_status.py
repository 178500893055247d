"""Turns errors into messages and exit statuses."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from evaluator.errors import DataError
from generator.errors import RenderError, RequestError
from loop import preflight
from loop.errors import DetectorError, UsageError, WaitingForReview


@contextmanager
def exit_status(needs_libraries: bool = True) -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that workers are stopped too
    try:
        if needs_libraries and (advice := preflight.advice()):
            raise UsageError(advice)
        yield
    except (UsageError, DataError, RequestError) as error:
        status, message = 2, str(error)
    except (DetectorError, RenderError, OSError) as error:
        status, message = 1, str(error)
    except KeyboardInterrupt:
        status, message = 1, "Stopped. The same command goes on from the last finished stage."
    except WaitingForReview as error:
        status, message = 3, str(error)
    else:
        return
    print(message, file=sys.stderr)
    sys.exit(status)
