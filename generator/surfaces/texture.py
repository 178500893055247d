"""A tile of surface, and its look in one light."""

from dataclasses import dataclass

import numpy as np

from generator.arrays import Floats


@dataclass(frozen=True)
class Texture:
    """Row 0 is the bottom of the tile, as in Blender."""

    colour: Floats  # (3, h, w), linear RGB
    relief_mm: Floats  # (h, w)
    size_m: tuple[float, float]

    def lit(self, to_sun: Floats, sun_share: float) -> Floats:
        """The colour with the grain's shading painted in; `to_sun` is in the surface's axes.

        A bump map would cost Cycles three lookups a ray, and speckle at one ray a pixel.
        """
        relief, spacing_mm = self.relief_mm, 1000 * self.size_m[0] / self.relief_mm.shape[1]
        # The sky is brightest overhead, so grain shows in the shade too.
        slant = sun_share * to_sun[:2] / max(to_sun[2], 0.35) + (1 - sun_share) * np.array([0.1, 0.45])
        across, up = (slant / spacing_mm).tolist()
        shade = 1 - across * (relief - np.roll(relief, 1, 1)) - up * (relief - np.roll(relief, 1, 0))
        return np.asarray(self.colour * shade.clip(0.25, 1.8, out=shade))
