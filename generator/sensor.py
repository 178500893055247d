"""What a lens and a sensor add to a render."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter


def photograph(render: Image.Image, blur_px: float, rng: np.random.Generator) -> Image.Image:
    pixels = gaussian_filter(np.asarray(render, np.float32), (blur_px, blur_px, 0))
    flare = rng.uniform(0, 0.15)  # stray light keeps real cracks from being pure black
    pixels += flare * (pixels.mean() - pixels)
    pixels *= rng.normal(1, 0.015, 3).astype(np.float32)  # white balance
    pixels += rng.uniform(0, 2.5) * rng.standard_normal((*pixels.shape[:2], 1), np.float32)
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
