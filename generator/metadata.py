"""Everything that was drawn for one frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from generator.flights.flight import Flight
from generator.flights.setting import Setting
from generator.labels import Labels
from generator.request import Assignment


def describe(
    image: str,
    assignment: Assignment,
    flight: Flight,
    setting: Setting,
    place: int,
    drawn: Mapping[str, float],
    labels: Labels,
) -> dict[str, Any]:
    """`place` is the frame's place in its flight."""
    camera, light, model = flight.cameras[place], flight.light, flight.model
    component = flight.subjects[place].component
    texture = flight.facing.photo.colour.name if flight.facing.photo else "procedural"
    return {
        "image": image,
        "structure": model.parts[component].structure,
        "surface": flight.surface,
        "group": f"state_{assignment.state:06d}",
        "cracks": len(labels.boxes),
        "stage": flight.stage,
        "component": list(model.scene.components)[component],
        "flight": flight.kind,
        "weather": light.weather,
        "time": light.time.isoformat(),
        **_rounded(
            {"distance_m": camera.distance_m, "pixel_mm": 1000 * camera.pixel_m, **flight.drawn, **drawn}
        ),
        "scene": {
            "name": model.scene.name,
            "texture": "scan" if model.has_own_picture(component) else texture,
            "texture_seed": flight.facing.seed,
            "clutter": setting.clutter,
        },
        "camera": _rounded({**vars(camera.lens), "position_m": camera.position, "axes": camera.axes}),
        "light": _rounded({"to_sun": light.to_sun, "sun": light.sun, "sky": light.sky})
        | {"visibility_m": light.visibility_m},
        "objects": [
            {
                "box": box,
                "cracks": [
                    {"name": each.name, "existing": each.existing, **_rounded(each.drawn)} for each in own
                ],
            }
            for box, own in zip(labels.boxes, labels.objects, strict=True)
        ],
    }


def _rounded(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.round(value, 5).tolist() for name, value in values.items()}
