"""What the loop and its detector process say to each other, as lines of JSON."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from evaluator.boxes import Boxes
from evaluator.scale import Scale

LEAST_SCORE = 0.001
MOST_OVERLAP = 0.5  # a crack's ends are vague, so ultralytics' 0.7 leaves several boxes on it


class Sample(BaseModel):
    """A picture at training size. Boxes are centre x, centre y, width and height, as fractions of it."""

    path: Path
    boxes: list[list[float]]
    mask: Path | None = None  # a rendered frame's: not 0 on its cracks

    def corners(self, width: int, height: int) -> Boxes:
        centres, sizes = np.split(np.reshape(self.boxes, (-1, 4)), 2, axis=1)
        return np.asarray(np.hstack([centres - sizes / 2, centres + sizes / 2]) * ([width, height] * 2))


class Identify(BaseModel):
    """Asks which device the work is done on."""

    kind: Literal["identify"] = "identify"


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
    progress: Path | None = None  # where an unfinished training is kept
    real: list[Sample]
    rendered: list[Sample]
    steps: int
    epoch_steps: int = 250  # each epoch ends in a garbage collection, and stores the progress
    batch: int
    real_share: float
    real_finish: float
    learning_rate: float
    mosaic: float
    new_head: bool = False  # train only a new head, on the features that the model has
    size_px: int
    growing: bool = False  # the first steps see smaller pictures
    tile_px: int | None = None  # stored with the weights, so that they are used at the scale they learnt
    seed: int


class Predict(BaseModel):
    kind: Literal["predict"] = "predict"
    weights: Path
    pictures: list[Path]
    size_px: int


class Card(BaseModel):
    """How an exported model is to be used. It is stored within the model."""

    format: int
    scale: Scale
    confidence: float


class Export(BaseModel):
    kind: Literal["export"] = "export"
    weights: Path
    card: Card
    out: Path


class Reply(BaseModel):
    """One unit of progress, or the end of a job."""

    state: Literal["advanced", "done", "refused", "unreachable", "lost", "failed"]
    message: str = ""
    rows: list[list[float]] = Field(default_factory=list)  # a picture's boxes as fractions of it, then score
    scale: Scale | None = None  # of a prepared model's last training


Job = Identify | Prepare | Train | Predict | Export
PROCESSOR = "the processor"


class Order(BaseModel):
    job: Job = Field(discriminator="kind")
    threads: int
