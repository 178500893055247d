"""Which iterations build on which."""

from collections.abc import Sequence

from loop.records import Iteration


def champion_of(history: Sequence[Iteration]) -> Iteration:
    return next(each for each in reversed(history) if each.accepted)


def latest_kept(history: Sequence[Iteration]) -> Iteration:
    """The one that the next challenger builds on."""
    return next(each for each in reversed(history) if each.kept)


def lineage(history: Sequence[Iteration], index: int | None) -> list[Iteration]:
    """The trainings that made this iteration's model, first to last."""
    line: list[Iteration] = []
    while index is not None:
        line.insert(0, history[index])
        index = history[index].training.parent
    return line
