"""The rows of a comparison, and their scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from evaluator.mining.bootstrap import Interval
from evaluator.mining.evaluation import evaluate_tally
from evaluator.mining.repeats import mean_ap50
from loop.assessing import Assessor
from loop.comparing.plan import Experiment
from loop.records import Record
from loop.run_folder import ModelFolder, Role


@dataclass(frozen=True)
class Trained:
    model: ModelFolder
    steps: int
    frames: int = 0


@dataclass(frozen=True)
class Arm:
    experiment: Experiment
    name: str
    by_seed: Mapping[int, Trained]
    against: "Arm | None" = None  # with the same seeds
    own_boxes_ap50: float | None = None
    settings: Mapping[str, float] = field(default_factory=dict)


class Row(Record):
    """Figures are means over the seeds; lists have a value for each."""

    experiment: Experiment
    name: str
    seeds: list[int]
    steps: list[int]
    frames: list[int]
    weights: list[str]  # within the comparison's folder
    settings: dict[str, float]  # that a search chose
    mined_ap50: float
    ap50: float | None
    ap50_by_seed: list[float | None]
    interval: Interval | None
    ap50_95: float | None
    m2m_ap: float | None
    own_boxes_ap50: float | None  # against boxes that are expanded as in its training
    against: str | None
    gain: float | None
    gain_interval: Interval | None
    precision: list[float]
    m2m_precision: list[float]


class Results(Record):
    scored_on: Role
    iterations: int
    caveat: str
    rows: list[Row]


def scored(arm: Arm, assessor: Assessor, role: Role, root: Path) -> Row:
    models = [each.model for each in arm.by_seed.values()]
    tallies = [assessor.tally(model, role) for model in models]
    scores, mean = [evaluate_tally(each, draws=0) for each in tallies], mean_ap50(tallies)
    others = (
        [assessor.tally(arm.against.by_seed[seed].model, role) for seed in arm.by_seed] if arm.against else []
    )
    gain = mean_ap50(tallies, others) if others else None

    def averaged(name: str) -> object:
        values = [getattr(each, name) for each in scores]
        return None if None in values else np.mean(values, axis=0).round(4).tolist()

    return Row.model_validate(
        {name: averaged(name) for name in ("ap50_95", "m2m_ap", "precision", "m2m_precision")}
        | {name: getattr(arm, name) for name in ("experiment", "name", "settings", "own_boxes_ap50")}
        | {
            "seeds": list(arm.by_seed),
            "steps": [each.steps for each in arm.by_seed.values()],
            "frames": [each.frames for each in arm.by_seed.values()],
            "weights": [model.weights.relative_to(root).as_posix() for model in models],
            "mined_ap50": np.mean([assessor.ap50(model, "mined") for model in models]),
            "ap50": mean.value,
            "ap50_by_seed": [each.ap50 for each in scores],
            "interval": mean.interval,
            "against": arm.against and arm.against.name,
            "gain": gain and gain.value,
            "gain_interval": gain and gain.interval,
        }
    )
