"""How large each stage is. `effort` is the share of the configured size that a budget allows."""

import math

from loop.config import Config


def training_steps(config: Config, real_pictures: int, batches: int, warm: bool, effort: float) -> int:
    train = config.train
    if not train.epochs:
        return math.ceil(effort * (train.challenger_steps if warm else train.steps))
    # An epoch shows each rendered frame once, beside its share of real photos.
    mixed = batches * config.render.frames / ((1 - train.real_share) or math.inf)
    return math.ceil(effort * train.epochs * max(mixed, real_pictures) / train.batch)


def batch_frames(config: Config, effort: float) -> int:
    return math.ceil(effort * config.render.frames)


def search_trials(config: Config, effort: float) -> int:
    return max(1, round(effort * config.search.trials))
