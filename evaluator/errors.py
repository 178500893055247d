"""What the evaluator raises, and what it gathers on the way."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

_MOST_SHOWN = 50


class DataError(Exception):
    """Photos, labels or predictions that cannot be used. Each problem names its file and its cause."""

    def __init__(self, *problems: str) -> None:
        self.problems: Sequence[str] = problems
        more = [f"and {len(problems) - _MOST_SHOWN} more"] if len(problems) > _MOST_SHOWN else []
        super().__init__("\n".join([*problems[:_MOST_SHOWN], *more]))


@dataclass
class Remarks:
    """Gathers every problem, so that the user can mend them all in one go. Notes stop nothing."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def attempt[**P, T](self, read: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T | None:
        try:
            return read(*arguments, **options)
        except DataError as error:
            self.problems.extend(error.problems)
            return None

    def count(self, what: str, cases: Collection[object]) -> None:
        if cases:
            self.notes.append(f"{what}: {len(cases)}, such as {min(map(str, cases))}")

    def raise_problems(self) -> None:
        if self.problems:
            raise DataError(*sorted(set(self.problems)))
