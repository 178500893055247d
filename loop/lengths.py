"""How long each training is."""

import math

from loop.config import Config


def training_steps(config: Config, real_pictures: int, batches: int, from_champion: bool) -> int:
    train = config.train
    if not train.epochs:
        return train.challenger_steps if from_champion else train.steps
    # An epoch shows each rendered frame once, beside its share of real photos.
    mixed = batches * config.render.frames / ((1 - train.real_share) or math.inf)
    return math.ceil(train.epochs * max(mixed, real_pictures) / train.batch)
