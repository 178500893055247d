"""What the evaluator raises."""

from collections.abc import Sequence

_MOST_SHOWN = 50


class DataError(Exception):
    """Photos, labels or predictions that cannot be used. Each problem names its file and its cause."""

    def __init__(self, *problems: str) -> None:
        self.problems: Sequence[str] = problems
        more = [f"and {len(problems) - _MOST_SHOWN} more"] if len(problems) > _MOST_SHOWN else []
        super().__init__("\n".join([*problems[:_MOST_SHOWN], *more]))
