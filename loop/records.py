"""What a run stores about itself."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from evaluator.mining.comparison import Gain
from generator.parameters import Distributions, Surface, Value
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


class Limit(Record):
    """What an engineer allows a parameter."""

    low: float
    high: float
    pinned: bool  # it stays just so; else its values may lie anywhere between

    def holding(self, value: Value) -> Value:
        if not isinstance(value, tuple):
            return min(max(value, self.low), self.high)
        low, high = (min(max(end, self.low), self.high) for end in value)
        return (self.low, self.high) if self.pinned else (low, high)


class Mix(Record):
    """All that a batch and its training are made by."""

    distributions: Distributions
    scene_weights: dict[Surface, dict[str, float]]  # by the names in render.scenes
    undamaged_share: float
    real_share: float
    # An engineer's orders, which outlast a dropped batch:
    limits: dict[Surface, dict[str, Limit]] = {}
    scenes_off: tuple[str, ...] = ()
    groups_off: tuple[str, ...] = ()  # of meta-annotations

    def held(self) -> Self:
        """Within its limits."""
        held = {
            surface: each.changed(
                {name: own.holding(getattr(each, name)) for name, own in self.limits.get(surface, {}).items()}
            )
            for surface, each in self.distributions.items()
        }
        return self.model_copy(update={"distributions": held})

    def under(self, latest: "Mix") -> "Mix":
        """With the orders of a later mix; or that one, if they leave no surface on."""
        orders = {name: getattr(latest, name) for name in ("limits", "scenes_off", "groups_off")}
        mix = self.model_copy(update=orders).held()
        return mix if any(each.weight for each in mix.distributions.values()) else latest

    def even(self) -> Self:
        """With as many frames for each surface that is on."""
        even = {
            name: each.changed({"weight": float(each.weight > 0)})
            for name, each in self.distributions.items()
        }
        return self.model_copy(update={"distributions": even})


class Trial(Record):
    mix: Mix
    duel: int  # 0 while exploring; each duel has random draws of its own
    ap50: dict[Surface, float]

    def beats(self, other: "Trial", surface: Surface) -> bool:
        return self.ap50[surface] > other.ap50[surface]


class Decision(Mix):
    tuner: TunerName
    by: str | None = None  # the person who reviewed it
    note: str | None = None


class Answer(Record):
    """An engineer's. `round` and `rest` hand this round, or all that are left, to optuna."""

    action: Literal["accept", "round", "rest", "stop"] = "accept"
    mix: Mix
    by: str | None = None
    note: str | None = None


class Inheritance(Record):
    """What a run took over from an earlier one, besides files."""

    run: str
    night: int  # 1 if that run inherited nothing
    steps: int  # of the champion, and of its control
    frames: int
    mix: Mix
    sealed_scorings: int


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

    @property
    def real_only_ap50(self) -> float | None:
        """Its control's, or its own if it trained on real photos alone."""
        return self.control_ap50 if self.training.batches else self.mined_ap50

    @property
    def fate(self) -> str:
        return "lost" if self.failure else "champion" if self.accepted else "kept" if self.kept else "dropped"


class Arm(Record):
    ap50: float | None
    ap50_95: float | None
    m2m_ap: float | None
    steps: int
    weights: str
    predictions: str
    evaluation: str


class Rival(Record):
    weights: str
    ap50: float | None
    gain: Gain | None  # the champion's, over it


class Verdict(Record):
    champion: Arm
    control: Arm
    gain: Gain | None
    best_real_only: Rival | None = None  # on the mined photos, where that is not the control

    @property
    def beats_control(self) -> bool:
        return bool(self.gain and self.gain.is_clearly_better)

    @property
    def shows_gain(self) -> bool:
        """An early champion's control is still learning, so a lead over it alone may be only a head start."""
        rival = self.best_real_only
        return self.beats_control and (not rival or bool(rival.gain and rival.gain.is_clearly_better))


class Handover(Record):
    """The model to use, chosen on the mined photos."""

    weights: str
    real_only: bool
    mined_ap50: float
    confidence: float  # that with the best F1 on the mined photos
    sealed_ap50: float | None = None
    best_real_only: str  # the weights that a later night must beat too; they may be an earlier night's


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
