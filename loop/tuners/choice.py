"""The tuners by name."""

from generator.parameters import Distributions
from loop.config import TunerName
from loop.tuners.contract import Round, Tuner
from loop.tuners.manual import ask_engineer
from loop.tuners.search import search


def untuned(current: Round) -> Distributions:
    """The control for tuning: the distributions never move."""
    return current.distributions


TUNERS: dict[TunerName, Tuner] = {"optuna": search, "manual": ask_engineer, "none": untuned}
