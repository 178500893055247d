"""Proposes tags for untagged photos, from the colour and texture of a few tagged ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from skimage.feature import local_binary_pattern
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GroupKFold, cross_val_predict

from evaluator.boxes import Floats
from evaluator.photo import Photo
from evaluator.pictures import view

_SIDE_PX = 192
_FOLDS = 5


@dataclass(frozen=True)
class Proposals:
    tags: dict[Photo, tuple[str, float]]  # with the classifier's confidence
    examples: int
    accuracy: float | None  # on examples whose group it had not seen


def look_of(photo: Photo) -> Floats:
    """Colour, then grain, edges and their directions at three sizes."""
    rgb = np.asarray(view(photo, _SIDE_PX))
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB)
    features, grey = [np.percentile(lab.reshape(-1, 3)[::7], [10, 50, 90], axis=0).ravel()], lab[..., 0]
    for _ in range(3):
        patterns = local_binary_pattern(grey, 8, 1, "uniform").astype(int)
        across, down = (cv2.Sobel(grey, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
        strength, bins = (
            np.hypot(across, down),
            (np.arctan2(down, across) * 8 / np.pi).round().astype(int) % 8,
        )
        directions = np.bincount(bins.ravel(), strength.ravel(), 8) / (strength.sum() + 1)
        features += [np.bincount(patterns.ravel(), minlength=10) / grey.size, np.sort(directions)]
        features.append(np.log1p(np.percentile(strength, [25, 50, 90, 99])))
        grey = cv2.pyrDown(grey)
    return np.concatenate(features)


def propose(
    kind: str, examples: Sequence[Photo], untagged: Sequence[Photo], looks: Mapping[Photo, Floats]
) -> Proposals:
    known, tags = np.array([looks[each] for each in examples]), [each.given_tag(kind) for each in examples]
    model = ExtraTreesClassifier(200, class_weight="balanced", random_state=0)
    groups, accuracy = [each.group or each.id for each in examples], None
    if len(set(groups)) >= _FOLDS:
        guesses = cross_val_predict(model, known, tags, groups=groups, cv=GroupKFold(_FOLDS))
        accuracy = float(np.mean(guesses == tags))
    chances = model.fit(known, tags).predict_proba([looks[each] for each in untagged])
    best = zip(model.classes_[chances.argmax(axis=1)].tolist(), chances.max(axis=1).tolist(), strict=True)
    return Proposals(dict(zip(untagged, best, strict=True)), len(examples), accuracy)
