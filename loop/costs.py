"""The seconds that each part of a run should take, by stage."""

from dataclasses import dataclass
from statistics import fmean

from loop.config import Config
from loop.detector.process import LANES
from loop.detector.schedule import growing_sizes_px
from loop.lengths import batch_frames, search_trials, training_steps
from loop.speeds import Speeds

_HEAD_STEP = 0.6  # a trial's step, which trains the head alone, against a whole one
_ALONE = 1.2  # a step with all the threads, against one of two trainings side by side
_FIXED = 0.15  # the share of a step that does not shrink with its pictures
_SCORING_S, _LOADING_S = 6, 2  # an evaluation with its pictures; the start of a training
_CLOSING_S = 12  # the exports, the report and the last of MLflow
Seconds = dict[str, float]


@dataclass(frozen=True)
class Costs:
    config: Config
    speeds: Speeds
    real_pictures: int
    mined_tiles: int
    sealed_tiles: int

    def iteration(self, index: int, effort: float = 1) -> Seconds:
        config, speeds, search = self.config, self.speeds, self.config.search
        if config.from_run and not index:  # the inherited models are only scored
            return {"predicting": 3 * self.mined_tiles * speeds.tile_s + _SCORING_S}
        trials = (search_trials(config, effort) + 2 * search.duels) * (config.tuner == "optuna" and index > 0)
        models = 2 if index and config.train.warm_start else 1
        steps = (
            self._steps(index, effort) * (models if models > 1 else _ALONE)
            + trials * search.steps * _HEAD_STEP
        )
        frames = (
            batch_frames(config, effort)
            if index
            else config.fit.rounds * config.fit.frames * len(config.distributions)
        )
        starts = (1 if index else config.fit.rounds) + trials / LANES
        return {
            "training": steps * speeds.step_s + (1 + trials / LANES) * _LOADING_S,
            "rendering": (frames + trials * search.frames) * speeds.frame_s + starts * speeds.blender_start_s,
            "predicting": (models + trials / 2) * self.mined_tiles * speeds.tile_s + _SCORING_S,
        }

    def ending(self, index: int, effort: float = 1) -> Seconds:
        """After this iteration. From a cold start, the control is trained only then."""
        late = 0 if self.config.train.warm_start or not index else self._steps(index, effort) * _ALONE
        tiles = 3 * self.config.score_sealed * self.sealed_tiles + bool(late) * self.mined_tiles
        return {
            "training": late * self.speeds.step_s,
            "predicting": tiles * self.speeds.tile_s + 2 * _SCORING_S + _CLOSING_S,
        }

    def _steps(self, index: int, effort: float) -> float:
        """Counted as steps at full size."""
        train, size_px = self.config.train, self.config.size_px
        steps = training_steps(self.config, self.real_pictures, index, train.warm_start and index > 0, effort)
        sizes = growing_sizes_px(size_px) if train.growing else [size_px]
        return steps * (_FIXED + (1 - _FIXED) * fmean((each / size_px) ** 2 for each in sizes))
