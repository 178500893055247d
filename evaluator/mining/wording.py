"""Figures as text."""

from evaluator.mining.bootstrap import Interval


def figure(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, form)


def with_interval(value: float | None, interval: Interval | None, form: str = ".3f") -> str:
    return figure(value, form) + (f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else "")
