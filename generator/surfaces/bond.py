"""A brick layout, shared by the masonry texture and the cracks that follow its joints."""

from dataclasses import dataclass

import numpy as np

from generator.arrays import Floats


@dataclass(frozen=True)
class Bond:
    """A running bond: each course is shifted by half a brick. Sizes include one joint."""

    brick_m: float
    course_m: float

    def locate(self, across_m: Floats, up_m: Floats) -> tuple[Floats, Floats, Floats]:
        """The column and course of each point's brick, and the way to the middle of a joint in mm."""
        up = up_m / self.course_m
        course = np.floor(up)
        across = across_m / self.brick_m - course % 2 / 2
        column = np.floor(across)
        to_head = (0.5 - np.abs(across - column - 0.5)) * self.brick_m
        return column, course, 1000 * np.minimum(to_head, (0.5 - np.abs(up - course - 0.5)) * self.course_m)

    def joints(self, uv_m: Floats) -> Floats:
        """1 in the middle of a joint, falling to 0 in the brick."""
        return np.asarray(
            np.clip(1.25 - self.locate(uv_m[..., 0], uv_m[..., 1])[2] / (100 * self.course_m), 0, 1)
        )
