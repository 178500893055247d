"""Renders pickled requests, and each frame again without its cracks. Run by support.shots."""

import pickle
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from generator.blender.shoot import Shoot
from generator.blender.studio import Studio


def frames(request, folder):
    shoot = Shoot(request, Studio(request.settings.quality, 2, folder))
    for index in range(len(shoot.assignments)):
        flight = shoot.plan(index)
        if flight.kind == "waypoints":  # the tests hover, so the other frames would be the same
            flight = replace(flight, cameras=flight.cameras[:1])
        whole = replace(flight, cracks=[])
        cracked, intact = (
            list(shoot.frames(index, each, shoot.stage(index, each))) for each in (flight, whole)
        )
        for frame, before, camera in zip(cracked, intact, flight.cameras, strict=True):
            yield SimpleNamespace(
                colour=frame.picture.astype(float),
                grey=frame.picture.mean(axis=2),
                intact=before.picture.mean(axis=2),
                changed=np.abs(frame.picture.astype(float) - before.picture).max(axis=2),
                mask=frame.labels.mask,
                boxes=frame.labels.boxes,
                names=[[each.name for each in own] for own in frame.labels.objects],
                camera=camera,
                pixel_mm=1000 * camera.pixel_m,
            )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    requests = pickle.loads((folder / "requests").read_bytes())
    (folder / "shots").write_bytes(
        pickle.dumps({name: list(frames(each, folder)) for name, each in requests.items()})
    )
