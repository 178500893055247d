"""What a comparison is asked for, and its folder."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

from pydantic import PositiveInt

from loop.config import Config
from loop.errors import UsageError
from loop.records import FORMAT, Record
from loop.run_folder import ModelFolder, RunFolder
from loop.stages import load

Experiment = Literal["loop", "untuned", "control", "synthetic", "architectures", "expansions"]
EXPERIMENTS: tuple[Experiment, ...] = get_args(Experiment)
_V9_SIZES = {"n": "t", "l": "c", "x": "e"}


class Plan(Record):
    """Stored, so that a resumed comparison needs its folder alone."""

    format: int = FORMAT
    config: Config
    experiments: tuple[Experiment, ...] = EXPERIMENTS
    seeds: PositiveInt = 3
    steps: PositiveInt | None = None  # of the trainings outside a loop
    models: tuple[str, ...] = ()
    search_trials: PositiveInt = 1

    def architectures(self) -> list[tuple[str, str | None]]:
        """Each model, and the one to use if it cannot be downloaded."""
        train = self.config.train
        if self.models:
            return [(model, None) for model in self.models]
        if not (found := re.fullmatch(r"yolo(?:v8|v10|11|26)([nsmlx])(\.pt|\.yaml)", train.model)):
            return [(train.model, train.offline_model)]
        size, suffix = found.groups()
        names = f"yolov8{size}", f"yolov9{_V9_SIZES.get(size, size)}", f"yolov10{size}"
        return [(name + suffix, f"{name}.yaml" if train.offline_model else None) for name in names]


def planned(
    stored: Plan | None,
    config: Config,
    only: Sequence[str] | None,
    models: Sequence[str] | None,
    **counts: int | None,
) -> Plan:
    """What is not given stays as it was stored."""
    experiments = [each.strip().casefold() for listed in only or () for each in listed.split(",")]
    if unknown := [each for each in experiments if each not in EXPERIMENTS]:
        raise UsageError(f"there is no experiment {unknown[0]!r}; choose from {', '.join(EXPERIMENTS)}")
    models = [str(Path(each).resolve()) if Path(each).is_file() else each for each in models or ()]
    given = {"config": config, "experiments": experiments, "models": models, **counts}
    return Plan.model_validate(dict(stored or {}) | {name: each for name, each in given.items() if each})


class ComparisonFolder:
    def __init__(self, root: Path) -> None:
        self.root = root = root.expanduser().resolve()
        self.plan, self.results = root / "plan.json", root / "comparison.json"
        self.table, self.curves = root / "comparison.md", root / "pr_curves.png"

    def stored(self) -> Plan | None:
        """None if the folder is free."""
        if self.plan.exists():
            return load(self.plan, Plan)
        ours = {self.root / "runs", self.root / "staged"}
        if self.root.exists() and (self.root.is_file() or not set(self.root.iterdir()) <= ours):
            raise UsageError(f"{self.root}: holds files but no comparison; choose an empty folder")
        return None

    def run(self, seed: int, tuned: bool) -> RunFolder:
        name = f"seed_{seed}_{'tuned' if tuned else 'untuned'}"
        return RunFolder(self.root / "runs" / name, staged=self.root / "staged")

    def trainings(self) -> list[ModelFolder]:
        """Those outside the runs."""
        return [ModelFolder(path) for path in (self.root / "models").rglob("*/")]

    def model(self, *names: object) -> ModelFolder:
        """The names hold all that may change between two calls of `compare`."""
        return ModelFolder(
            self.root.joinpath("models", *(re.sub(r"[^\w.]+", "_", str(each)) for each in names))
        )
