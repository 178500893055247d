"""The settings of a run. docs/configuration.md describes each."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt, model_validator

from evaluator.annotation import Conventions
from generator.parameters import Distributions
from generator.request import LARGEST_PX, MOST_FRAMES, OneOrMore, Settings

TunerName = Literal["optuna", "manual", "none"]


def _absolute(path: Path) -> Path:
    return path.expanduser().resolve()


AbsolutePath = Annotated[Path, AfterValidator(_absolute)]  # a run may be resumed from another directory
Frames = Annotated[int, Field(ge=1, le=MOST_FRAMES)]
Share = Annotated[float, Field(ge=0, le=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True)


class TrainConfig(_Section):
    model: str = "yolov8n.pt"
    offline_model: str | None = None
    steps: PositiveInt = 2000
    challenger_steps: PositiveInt = 1000
    epochs: PositiveInt | None = None
    warm_start: bool = True
    batch: int = Field(16, ge=2)
    learning_rate: float = Field(0.002, gt=0, le=1)
    real_share: Share = 0.5
    real_finish: Share = 0.25


class RenderConfig(_Section, Settings):
    frames: Frames = 900
    scenes: Annotated[tuple[str, ...], OneOrMore] = Field(("building", "bridge"), min_length=1)
    textures: AbsolutePath | None = None
    expand: float = Field(3, ge=0)


class BatchConfig(_Section):
    """The part of a config that `generate` takes."""

    render: RenderConfig = RenderConfig()
    distributions: Distributions


class SearchConfig(_Section):
    trials: int = Field(6, ge=2)
    frames: Frames = 96
    steps: PositiveInt = 40


class Config(_Section):
    data: AbsolutePath | None = None
    stand_in_frames: Frames | None = None
    labels: Conventions = Conventions()
    expand: float = Field(3, ge=0)
    seal: bool = True
    score_sealed: bool = True
    split_seed: int = 0
    seed: int = Field(0, ge=0)
    iterations: int = Field(3, ge=0)
    tuner: TunerName = "optuna"
    size_px: int = Field(224, ge=64, le=LARGEST_PX, multiple_of=32)
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda:\d+)$")
    cores: PositiveInt | None = None
    mlruns: AbsolutePath = Path("mlruns")
    train: TrainConfig = TrainConfig()
    render: RenderConfig = RenderConfig()
    search: SearchConfig = SearchConfig()
    distributions: Distributions

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.data is None) == (self.stand_in_frames is None):
            raise ValueError("give --data, a folder of labelled photos (`crackloop demo` alone takes none)")
        return self

    @property
    def caveat(self) -> str:
        """To stand beside every score."""
        stand_in = "rendered stand-in survey, not real photos" if self.stand_in_frames else ""
        optimistic = "" if self.seal else "optimistic: the scored photos also steer the loop"
        return "; ".join(filter(None, (stand_in, optimistic)))


def usable_cores(chosen: int | None = None) -> int:
    return chosen or (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
