"""The tuners by name."""

from loop.config import TunerName
from loop.records import Decision
from loop.tuners.contract import Round, Tuner
from loop.tuners.manual import ask_engineer
from loop.tuners.search import search


def untuned(current: Round) -> Decision:
    """The control for tuning: the distributions never move."""
    return Decision(tuner="none", **dict(current.mix))


TUNERS: dict[TunerName, Tuner] = {"optuna": search, "manual": ask_engineer, "none": untuned}
