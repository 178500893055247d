"""The settings of a run. docs/configuration.md describes each."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    field_serializer,
    field_validator,
    model_validator,
)

from evaluator.datasets.source import Conventions, Source
from evaluator.grouping.sites import SiteLimits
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
    steps: PositiveInt = 1500
    challenger_steps: PositiveInt = 2500
    epochs: PositiveInt | None = None
    warm_start: bool = True
    batch: int = Field(16, ge=2)
    learning_rate: float | None = Field(None, gt=0, le=1)
    mosaic: Share = 0.25
    growing: bool = False
    real_share: Share = 0.5
    real_finish: Share = 0.15

    def rate(self, pretrained: bool) -> float:
        """The rate that suits random weights would erase what pretrained ones know."""
        return self.learning_rate or (0.002 if pretrained else 0.012)


class RenderConfig(_Section, Settings):
    frames: Frames = 1500
    scenes: Annotated[tuple[str, ...], OneOrMore] = Field(("building", "bridge"), min_length=1)
    textures: AbsolutePath | None = None
    expand: float = Field(3, ge=0)


class BatchConfig(_Section):
    """The part of a config that `generate` takes."""

    render: RenderConfig = RenderConfig()
    distributions: Distributions


class FitConfig(_Section):
    rounds: int = Field(3, ge=0, le=20)
    frames: int = Field(64, ge=16, le=10_000)
    textures: bool = True


class SearchConfig(_Section):
    trials: PositiveInt = 6
    duels: PositiveInt = 3
    real_share_spread: float = Field(0.15, ge=0, le=0.5)
    frames: Frames = 96
    steps: PositiveInt = 40


class ReviewConfig(_Section):
    when: Literal["always", "stalled"] = "always"
    timeout_minutes: PositiveFloat | None = None


class Config(_Section):
    data: tuple[Source, ...] = ()
    stand_in_frames: Frames | None = None
    from_run: AbsolutePath | None = None
    labels: Conventions = Conventions()
    sites: SiteLimits = SiteLimits()
    expand: float = Field(3, ge=0)
    seal: bool = True
    score_sealed: bool = True
    split_seed: int = 0
    seed: int = Field(0, ge=0)
    iterations: int = Field(4, ge=0)
    hours: PositiveFloat | None = None
    disk_gb: PositiveFloat | None = None
    plateau: PositiveInt | None = None
    tuner: TunerName = "optuna"
    size_px: int = Field(224, ge=64, le=LARGEST_PX, multiple_of=32)
    scale: Literal["auto", "whole"] | int = "auto"
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda:\d+)$")
    cores: PositiveInt | None = None
    cluster: str | None = Field(None, pattern=r"^[\w.-]+:\d{1,5}$")
    mlruns: AbsolutePath = Path("mlruns")
    train: TrainConfig = TrainConfig()
    render: RenderConfig = RenderConfig()
    fit: FitConfig = FitConfig()
    search: SearchConfig = SearchConfig()
    review: ReviewConfig = ReviewConfig()
    distributions: Distributions

    @field_validator("data", mode="before")
    @classmethod
    def _paths_are_sources(cls, given: object) -> list[object]:
        listed = given if isinstance(given, list | tuple) else [given] if given else []
        return [{"path": _absolute(Path(each))} if isinstance(each, str | Path) else each for each in listed]

    @field_serializer("data")
    def _own_settings_only(self, data: tuple[Source, ...]) -> list[dict[str, object]]:
        return [source.model_dump(mode="json", exclude_unset=True) for source in data]

    @field_validator("scale", mode="before")
    @classmethod
    def _one_scale(cls, given: object) -> object:
        if (word := str(given).strip().lower().removesuffix("px").strip()) in (
            "auto",
            "whole",
        ) or word.isdecimal():
            return word
        raise ValueError("give auto, whole, or a tile's side in pixels")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if bool(self.data) == bool(self.stand_in_frames):
            raise ValueError("give --data, a folder of labelled photos (`crackloop demo` alone takes none)")
        if self.tile_px is not None and self.tile_px < self.size_px:
            raise ValueError(f"scale: a tile must be at least size_px ({self.size_px}) long")
        return self

    @property
    def sources(self) -> list[Source]:
        return [source.over(self.labels) for source in self.data]

    @property
    def tile_px(self) -> int | None:
        return self.scale if isinstance(self.scale, int) else None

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
