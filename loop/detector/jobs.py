"""What the loop and its detector process say to each other, as lines of JSON."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from evaluator.scale import Scale


class Sample(BaseModel):
    """A picture at training size. Boxes are centre x, centre y, width and height, as fractions of it."""

    path: Path
    boxes: list[list[float]]


class Prepare(BaseModel):
    """Turns a model's name, YAML or weights into the checkpoint that trainings start from."""

    kind: Literal["prepare"] = "prepare"
    model: str
    seed: int
    out: Path


class Train(BaseModel):
    kind: Literal["train"] = "train"
    start: Path
    out: Path
    real: list[Sample]
    rendered: list[Sample]
    steps: int
    batch: int
    real_share: float
    real_finish: float
    learning_rate: float
    size_px: int
    tile_px: int | None = None  # stored with the weights, so that they are used at the scale they learnt
    seed: int


class Predict(BaseModel):
    kind: Literal["predict"] = "predict"
    weights: Path
    pictures: list[Path]
    size_px: int


class Prepared(BaseModel):
    scale: Scale  # of the model's last training
    device: str


class Reply(BaseModel):
    """One unit of progress, or the end of a job."""

    state: Literal["advanced", "done", "refused", "unreachable", "failed"]
    message: str = ""
    rows: list[list[float]] = Field(default_factory=list)  # a picture's boxes as fractions of it, then score
    prepared: Prepared | None = None


Job = Prepare | Train | Predict
JOB: TypeAdapter[Job] = TypeAdapter(Annotated[Job, Field(discriminator="kind")])
