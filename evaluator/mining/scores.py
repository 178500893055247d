"""The records of an evaluation. docs/evaluation.md defines each figure."""

from pydantic import BaseModel, ConfigDict

from evaluator.mining.bootstrap import FEWEST_GROUPS, Interval
from evaluator.mining.findings import Finding
from evaluator.mining.suspects import Suspect
from evaluator.mining.tally import SliceKey
from evaluator.mining.wording import with_interval
from evaluator.vocabulary import KINDS


class Sliced(BaseModel):
    """A tag is None where the slice takes all its values."""

    model_config = ConfigDict(frozen=True)

    structure: str | None = None
    surface: str | None = None

    @property
    def key(self) -> SliceKey:
        return self.structure, self.surface

    @property
    def name(self) -> str:
        return " / ".join(filter(None, self.key)) or "all"

    @property
    def kind(self) -> str:
        return " and ".join(tag for tag in KINDS if getattr(self, tag)) or "all"


class Counted(Sliced):
    images: int
    boxes: int
    groups: int
    cracked_groups: int

    @property
    def can_steer(self) -> bool:
        return self.cracked_groups >= FEWEST_GROUPS


class Score(Counted):
    """A figure is None where there is nothing to count it on."""

    ap50: float | None
    ap50_95: float | None
    m2m_ap: float | None
    shrunk_ap50: float | None
    recoverable_ap50: float | None
    recall: float | None
    photo_recall: float | None
    review_share: float | None
    false_alarms_per_undamaged_photo: float | None
    errors: dict[str, int]
    intervals: dict[str, Interval]  # by figure or kind of error; lacking where too few groups bear on it
    finding: Finding | None
    precision: tuple[float, ...]  # at IoU 0.5, for recall 0, 0.01, ... 1
    m2m_precision: tuple[float, ...]

    def text(self, figure: str, form: str = ".3f") -> str:
        return with_interval(getattr(self, figure), self.intervals.get(figure), form)


class Recoverable(BaseModel):
    ap50: float | None
    interval: Interval | None


class Evaluation(Score):
    confidence: float  # at which errors, recall and screening are counted
    recoverable_by_error: dict[str, Recoverable]
    possibly_missing_labels: tuple[Suspect, ...]
    slices: tuple[Score, ...]  # most recoverable first, and those of few groups last

    def by(self, kind: str) -> list[Score]:
        return [each for each in self.slices if each.kind == kind]
