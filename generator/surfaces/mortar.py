"""Finds mortar joints in pictures of masonry. Each function gives 1 in a joint, falling to 0 in a brick."""

import cv2
import numpy as np

from generator.arrays import Floats


def joints_from_height(height: Floats, texel_m: float) -> Floats:
    return _scaled(_lines(-height, texel_m))


def joints_from_colour(colour: Floats, texel_m: float) -> Floats:
    """Mortar may be lighter, darker or greyer than brick. Whichever it is, it is the thin minority."""
    red, green, blue = np.log(np.moveaxis(colour, -1, 0) + 0.01)
    candidates = [
        _lines(sign * each, texel_m) for each in (red + green + blue, blue - red) for sign in (1, -1)
    ]
    return _scaled(
        max(candidates, key=lambda lines: float(np.mean(lines * lines * lines) / (lines.std() ** 3 + 1e-12)))
    )


def _lines(field: Floats, texel_m: float) -> Floats:
    """How far the field stands above its surroundings, along level or upright lines."""
    field = field.astype(np.float32)
    thin, long, wide = (
        max(size_m / texel_m, least) for size_m, least in ((0.003, 0.5), (0.012, 1.5), (0.025, 2.5))
    )
    level, upright = (
        cv2.GaussianBlur(field, (0, 0), long, sigmaY=thin),
        cv2.GaussianBlur(field, (0, 0), thin, sigmaY=long),
    )
    lines = np.maximum(level, upright) - cv2.GaussianBlur(field, (0, 0), wide)
    return np.asarray(lines - lines.mean())


def _scaled(lines: Floats) -> Floats:
    low, high = np.quantile(lines, [0.6, 0.92]).tolist()
    return np.asarray(np.clip((lines - low) / (high - low + 1e-9), 0, 1))
