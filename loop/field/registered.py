"""A model of MLflow's registry. Stored models name this module, so it must stay where it is."""

from pathlib import Path
from typing import Any

import numpy as np

from loop.field.model import FieldModel
from loop.field.screening import unlabelled


class _Registered:
    def __init__(self, path: Path) -> None:
        self._model = FieldModel(path)

    def predict(self, model_input: Any) -> list[list[dict[str, float]]]:
        """For the path of each photo, its cracks at the model's confidence."""
        cracks = []
        for photo in (unlabelled(Path(each)) for each in np.ravel(model_input)):
            found = self._model.detect(photo, self._model.pixels(photo))
            rows = np.column_stack([found.boxes, found.scores])[found.scores >= self._model.card.confidence]
            cracks.append(
                [
                    dict(zip(("left", "top", "right", "bottom", "score"), row, strict=True))
                    for row in rows.tolist()
                ]
            )
        return cracks


def _load_pyfunc(path: str) -> _Registered:
    return _Registered(Path(path))
