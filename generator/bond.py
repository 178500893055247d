"""The brick layout, shared by the masonry texture and the cracks that follow its joints."""

from dataclasses import dataclass

import numpy as np

from generator.arrays import Floats


@dataclass(frozen=True)
class Bond:
    """A running bond: each course is shifted by half a brick. Sizes include one joint."""

    brick_m: float
    course_m: float

    def follow(self, path: Floats, rng: np.random.Generator) -> Floats:
        """The corners of a staircase along the joints that stays near the (n, 2) path."""
        courses = np.round(path[:, 1] / self.course_m).astype(int)
        corners = [(path[0, 0], courses[0] * self.course_m)]
        for index in np.flatnonzero(np.diff(courses)):
            before, after = courses[index], courses[index + 1]
            # A crack takes the nearest head joint, or now and then breaks through the brick.
            x = path[index, 0]
            if rng.random() > 0.2:
                shift = min(before, after) % 2 / 2
                x = (np.round(x / self.brick_m - shift) + shift) * self.brick_m
            corners += [(x, before * self.course_m), (x, after * self.course_m)]
        corners.append((path[-1, 0], courses[-1] * self.course_m))
        return np.array(corners)
