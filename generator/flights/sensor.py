"""What the air, a lens and a sensor add to a render."""

from collections.abc import Mapping

import cv2
import numpy as np

from generator.arrays import Floats, Pixels
from generator.colour import encoded

_HAZE = np.array([0.62, 0.66, 0.7], np.float32)


def hazy(render: Floats, distances_m: Floats, visibility_m: float) -> Floats:
    """`distances_m` is a coarse grid over the picture."""
    clear = (0.9 * np.exp(-3 * distances_m / visibility_m)).astype(np.float32)
    return np.asarray(_HAZE + cv2.resize(clear, render.shape[1::-1])[..., None] * (render - _HAZE))


def photograph(render: Floats, drawn: Mapping[str, float], rng: np.random.Generator) -> Pixels:
    """From (h, w, 3) linear light, with the values that `draw_sensor` and the frame's parameters gave."""
    if drawn["blur_px"] > 0.2:
        render = cv2.GaussianBlur(render, (0, 0), drawn["blur_px"])
    if drawn["motion_px"] > 0.5:
        render = cv2.filter2D(render, -1, _streak(drawn["motion_px"], drawn["motion_deg"]))
    gains = drawn["exposure"] * np.array([1 + drawn["warmth"], 1, 1 - drawn["warmth"]])
    stray = drawn["flare"] * render[::8, ::8].mean()  # keeps real cracks from being pure black
    pixels = encoded(
        cv2.transform(render, np.column_stack([np.diag(gains * (1 - drawn["flare"])), gains * stray]))
    )
    grain = (drawn["noise"] * rng.standard_normal(pixels.shape[:2], np.float32)).round().astype(np.int16)
    return np.asarray(cv2.add(pixels, cv2.merge([grain] * 3), dtype=cv2.CV_8U))


def draw_sensor(rng: np.random.Generator) -> dict[str, float]:
    return {"motion_deg": rng.uniform(0, 180), "warmth": rng.normal(0, 0.04), "flare": rng.uniform(0, 0.06)}


def _streak(length_px: float, angle_deg: float) -> Floats:
    radius, angle = int(length_px / 2) + 1, np.radians(angle_deg)
    across, down = np.outer([np.cos(angle), np.sin(angle)], np.linspace(-0.5, 0.5, 32) * length_px)
    rows, columns = (
        np.maximum(0, 1 - np.abs(np.arange(-radius, radius + 1)[:, None] - each)) for each in (down, across)
    )
    return np.asarray(rows @ columns.T / 32)
