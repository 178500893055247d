"""Finds what is wrong with a scene's geometry before anything is rendered."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from generator.errors import RequestError
from generator.flights.camera import Lens
from generator.flights.light import to_sun
from generator.flights.paths import along_waypoints
from generator.scenes.model import Model
from generator.scenes.scene import Scene


def checked(scene: Scene) -> Scene:
    """The scene with the component of every line filled in. Lists all faults at once."""
    model, names, faults = Model(scene), list(scene.components), list[str]()

    @contextmanager
    def noting() -> Iterator[None]:
        try:
            yield
        except RequestError as error:
            faults.append(str(error))

    for index in np.setdiff1d(range(len(names)), model.mesh.components):
        faults.append(f"{scene.name}: the component {names[index]!r} has no face of its own")
    lines = {}
    for name, line in scene.meta_annotations.items():
        with noting():
            lines[name] = line.model_copy(update={"component": names[model.chart(name).component]})
    with noting():
        _ = model.existing_charts
    for plan in scene.flights:
        if plan.waypoints:
            with noting():
                count = len(plan.waypoints)
                for shares in (np.linspace(0, 1, count), np.linspace(0, 1, 50 * count)):
                    along_waypoints(model, plan.waypoints, Lens.of("square", 32), shares)
    for time in filter(None, (scene.site.captured, *(plan.time for plan in scene.flights))):
        if to_sun(scene.site, time)[2] <= 0:
            faults.append(
                f"{scene.name}: the sun is down at {time.isoformat()}; check the time zone and the place"
            )
    if faults:
        raise RequestError("\n".join(faults))
    return scene.changed(meta_annotations=lines)
