"""What a run stores about itself."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from evaluator.mining.comparison import Gain
from generator.parameters import Distributions, Surface
from loop.config import Config, TunerName

FORMAT = 1
Status = Literal["running", "waiting", "finished", "failed"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Manifest(Record):
    format: int = FORMAT
    id: str
    config: Config


class Start(Record):
    model: str  # the one in use, which may be the offline model
    pretrained: bool


class Trial(Record):
    distributions: Distributions
    ap50: dict[Surface, float]


class Decision(Record):
    tuner: TunerName
    distributions: Distributions


class Training(Record):
    """All that the control needs to repeat a training."""

    parent: int | None  # the iteration whose weights it starts from; None for the starting model
    batches: tuple[int, ...]  # the iterations whose rendered batches it takes
    steps: int
    seed: int


class Iteration(Record):
    index: int
    accepted: bool
    mined_ap50: float
    champion_ap50: float  # after this iteration
    vetoed_by: tuple[str, ...]  # slices on which it is clearly worse, though it is better overall
    training: Training


class Arm(Record):
    ap50: float | None
    ap50_95: float | None
    m2m_ap: float | None
    steps: int
    weights: str
    predictions: str
    evaluation: str


class Verdict(Record):
    champion: Arm
    control: Arm
    gain: Gain | None


class Summary(Record):
    format: int = FORMAT
    status: Status = "running"
    error: str | None = None
    caveat: str = ""
    start: Start | None = None
    iterations: tuple[Iteration, ...] = ()
    mined: Verdict | None = None
    sealed: Verdict | None = None
