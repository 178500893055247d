"""What a run stores about itself."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from evaluator.mining.comparison import Gain
from generator.parameters import Distributions, Surface
from generator.surfaces.photos import PhotoTexture
from loop.config import Config, TunerName

FORMAT = 1
Status = Literal["running", "waiting", "finished", "failed"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Manifest(Record):
    format: int = FORMAT
    id: str
    config: Config
    data_fingerprint: str
    versions: tuple[dict[str, str], ...]  # each set of packages that has worked on the run


class Start(Record):
    model: str  # the one in use, which may be the offline model
    pretrained: bool


class Look(Record):
    """The median crack of some pictures. Lengths are in percent of the frame's long side."""

    width_pct: float
    length_pct: float
    margin_pct: float
    contrast: float
    tangle: float
    light: float
    per_picture: float  # the mean number of boxes in a cracked one


class Fit(Record):
    distributions: Distributions
    photos: dict[Surface, Look]
    rendered: list[dict[Surface, Look]]  # each round's, before it moved the distributions
    textures: list[PhotoTexture] = []  # named within the run's folder of textures


class Mix(Record):
    """All that a tuner decides."""

    distributions: Distributions
    scene_weights: dict[Surface, dict[str, float]]  # by the names in render.scenes
    undamaged_share: float
    real_share: float

    def even(self) -> Self:
        """With as many frames for each surface that is on."""
        even = {
            name: each.changed({"weight": float(each.weight > 0)})
            for name, each in self.distributions.items()
        }
        return self.model_copy(update={"distributions": even})


class Trial(Record):
    mix: Mix
    confirming: bool  # measured with other random draws than the rest of its round
    ap50: dict[Surface, float]


class Decision(Mix):
    tuner: TunerName


class Training(Record):
    """All that the control needs to repeat a training."""

    parent: int | None  # the iteration whose weights it starts from; None for the starting model
    batches: tuple[int, ...]  # the iterations whose rendered batches it takes
    steps: int
    seed: int
    real_share: float


class Iteration(Record):
    index: int
    accepted: bool = False  # it became the champion
    kept: bool = False  # it did no harm, so its batch stays and the next challenger builds on it
    failure: str | None = None  # why its training gave no model
    mined_ap50: float | None = None
    champion_ap50: float  # after this iteration
    control_ap50: float | None = None  # of the same trainings on real photos alone
    judged_gain: float | None = None  # over the champion before it, on the groups that did not tune it
    vetoed_by: tuple[str, ...] = ()  # slices on which it is clearly worse than that champion
    training: Training
    frames: int = 0  # of its own batch
    skipped_frames: int = 0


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


class Handover(Record):
    """The model to use, chosen on the mined photos."""

    weights: str
    real_only: bool
    mined_ap50: float
    sealed_ap50: float | None


class Summary(Record):
    format: int = FORMAT
    status: Status = "running"
    error: str | None = None
    ended_by: str | None = None  # the budget that ended the loop before its last iteration
    caveat: str = ""
    start: Start | None = None
    iterations: tuple[Iteration, ...] = ()
    mined: Verdict | None = None
    sealed: Verdict | None = None
    sealed_scorings: int = 0
    handover: Handover | None = None
