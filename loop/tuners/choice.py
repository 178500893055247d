"""The tuners by name."""

from loop.config import TunerName
from loop.records import Mix
from loop.tuners.contract import Round, Tuner
from loop.tuners.manual import ask_engineer
from loop.tuners.search import search


def untuned(current: Round) -> Mix:
    """The control for tuning: the distributions never move."""
    return current.mix


TUNERS: dict[TunerName, Tuner] = {"optuna": search, "manual": ask_engineer, "none": untuned}
