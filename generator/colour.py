"""Between 8-bit sRGB and linear light."""

import cv2
import numpy as np

from generator.arrays import Floats, Pixels

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92).astype(np.float32)
_STEPS = 4095  # enough to tell the darkest levels apart
_ENCODED = np.interp(np.linspace(0, 1, _STEPS + 1), _LINEAR, range(256)).round().astype(np.uint8)


def linear(pixels: Pixels) -> Floats:
    return np.asarray(cv2.LUT(pixels, _LINEAR))


def encoded(light: Floats) -> Pixels:
    return np.asarray(_ENCODED.take((light * _STEPS + 0.5).astype(np.intp), mode="clip"))
