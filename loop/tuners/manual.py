"""The manual tuner: shows the failures, and takes new ranges and weights at a prompt."""

import re
import sys
from collections.abc import Iterable
from typing import TypeVar

from generator.parameters import PARAMETERS, Distributions, Value
from loop import terminal
from loop.errors import WaitingForReview
from loop.evaluation_text import failure_text
from loop.records import Mix
from loop.tables import distribution_table, with_caveat
from loop.translation import leads
from loop.tuners.contract import Round
from loop.tuners.weights import aimed

_Name = TypeVar("_Name", bound=str)
_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)"
_VALUE = re.compile(rf"{_NUMBER}(?:(?:\s*(?:to|-|\.\.|;)\s*|,?\s+){_NUMBER})?")
_HOW = """The table above is a proposal from the failures. Type a change and press Enter, such as
  masonry thickness 2 8      plaster weight 3      all distance 0.5 to 2
`help` explains the parameters. An empty line renders the batch."""


def ask_engineer(current: Round) -> Mix:
    if not sys.stdin or not sys.stdin.isatty():
        raise WaitingForReview
    show = terminal.console.print
    title = f"Before iteration {current.index}: where the model fails on the tuning half of the mined photos"
    show(with_caveat(title, current.caveat), soft_wrap=True)
    show(failure_text(current.failures))
    show(f"Pictures of the failures: {current.failure_pictures()}\n", soft_wrap=True)
    mix = aimed(current.mix, current.failures)
    proposal = {
        surface: each.scaled(leads(current.failures, surface)) for surface, each in mix.distributions.items()
    }
    show(distribution_table(proposal), _HOW)
    while answer := _answer():
        if answer in ("help", "?"):
            for name, each in PARAMETERS.items():
                show(f"{name}: {each.meaning}; {each.low:g} to {each.high:g} {each.unit}")
            continue
        try:
            proposal = edited(proposal, answer)
        except ValueError as error:
            show(f"Not changed: {error}")
        else:
            show(distribution_table(proposal))
    return mix.model_copy(update={"distributions": proposal})


def edited(distributions: Distributions, answer: str) -> Distributions:
    """Applies `SURFACE PARAMETER VALUE`. Raises ValueError with a reason that the engineer can act on."""
    words = answer.casefold().split(maxsplit=2)
    if len(words) < 3:
        raise ValueError("give a surface, a parameter and a value")
    surfaces = list(distributions) if words[0] == "all" else [_completed(words[0], distributions)]
    name = _completed(words[1], PARAMETERS)
    if not (found := _VALUE.fullmatch(words[2].removesuffix(PARAMETERS[name].unit).strip())):
        raise ValueError(f"{words[2]!r} is not one or two numbers {PARAMETERS[name].unit}".strip())
    numbers = [float(each.replace(",", ".")) for each in found.groups() if each]
    is_range = isinstance(getattr(distributions[surfaces[0]], name), tuple)
    if is_range and len(numbers) == 1 and "," not in words[2]:  # 2,8 may mean 2.8 or 2 to 8
        numbers *= 2
    if len(numbers) != 1 + is_range:
        raise ValueError(f"{name} takes {'two numbers, with a space between' if is_range else 'one number'}")
    value: Value = (numbers[0], numbers[1]) if is_range else numbers[0]
    PARAMETERS[name].check(name, value)
    result = distributions | {surface: distributions[surface].changed({name: value}) for surface in surfaces}
    if not any(each.weight for each in result.values()):
        raise ValueError("at least one surface needs a weight above 0")
    return result


def _completed(typed: str, names: Iterable[_Name]) -> _Name:
    fitting = [name for name in names if name.startswith(typed)]
    if len(fitting) != 1:
        raise ValueError(f"{typed!r} must be the start of just one of {', '.join(fitting or names)}")
    return fitting[0]


def _answer() -> str:
    try:
        return terminal.console.input("change> ").strip().casefold()
    except EOFError as error:
        raise WaitingForReview from error
