"""Counts, problems and limits of a config's photos and scenes. docs/checking.md describes each field."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from evaluator.boxes import as_boxes, long_sides
from evaluator.mining.bootstrap import FEWEST_GROUPS
from evaluator.mining.evaluation import evaluate
from evaluator.mining.matching import match
from evaluator.mining.power import smallest_gain
from evaluator.mining.scores import Sliced
from evaluator.mining.tally import SliceKey
from evaluator.photo import Photo, Tags
from evaluator.predictions import read_predictions
from evaluator.scale import Scale
from evaluator.text import printable
from evaluator.vocabulary import ROLES, UNKNOWN, usual_name
from generator.errors import RequestError
from generator.request import renderable
from generator.scenes.scene import Scene
from loop.checking.needs import Needs
from loop.config import Config
from loop.records import Record
from loop.rendering import Stock
from loop.survey import Survey, read_survey
from loop.translation import generator_surface

TINY_PX = 8  # YOLO's finest grid


class SliceCheck(Sliced):
    images: dict[str, int]  # by role
    boxes: int
    mined_groups: int  # with cracks
    can_steer: bool
    not_rendered: str | None  # why, if no scene renders it
    recoverable_ap50: float | None  # on the mined photos, given predictions


class Move(Record):
    image: str
    split: str | None
    role: str
    group: str | None


class BoxSizes(Record):
    """Of the training boxes' long sides, in the detector's pixels."""

    percentiles: dict[int, float]
    tiny: int
    longer_than_a_tile: int


class Checkup(Record):
    images: int
    boxes: int
    roles: dict[str, int]
    structures: dict[str, int]
    surfaces: dict[str, int]
    problems: list[str]
    notes: list[str]
    formats: dict[Path, str]
    groups: int
    slices: list[SliceCheck]
    moved: list[Move]
    copies: list[tuple[str, str]]
    smallest_gain: float | None
    scale: Scale
    box_sizes: BoxSizes | None
    machine: Needs | None = None


def check_data(config: Config, predictions: Path | None) -> tuple[Checkup, Survey]:
    survey = read_survey(config)
    remarks, photos, roles = survey.dataset.remarks, survey.photos, survey.roles
    remarks.problems += [] if remarks.problems else survey.role_problems()
    recoverable = (
        remarks.attempt(_recoverable, survey, config, predictions)
        if predictions and not remarks.problems
        else None
    )
    try:
        scenes = Stock.of(config.render).scenes_for(0)
        renderable(scenes, config.distributions)
    except RequestError as error:
        scenes = ()
        remarks.problems.append(str(error))
    role_of = {photo: role for role in ROLES for photo in getattr(roles, role)}
    structures, surfaces = (
        Counter(tag for p in photos for tag in {each[at] for each in _tags(p)}) for at in (0, 1)
    )
    checkup = Checkup(
        images=len(photos),
        boxes=sum(len(photo.boxes) for photo in photos),
        roles={role: len(getattr(roles, role)) for role in ROLES},
        structures=dict(structures.most_common()),
        surfaces=dict(surfaces.most_common()),
        problems=sorted(set(map(printable, remarks.problems))),
        notes=list(map(printable, remarks.notes)),
        formats=survey.dataset.formats,
        groups=len({photo.group for photo in photos}),
        slices=_slices(survey, scenes, recoverable or {}),
        moved=[Move(image=p.id, split=p.split, role=role_of[p], group=p.group) for p in roles.moved],
        copies=survey.grouping.copies,
        smallest_gain=smallest_gain(roles.sealed),
        scale=survey.scale,
        box_sizes=_box_sizes(survey, config.expand),
    )
    return checkup, survey


def _tags(photo: Photo) -> set[Tags]:
    return photo.own_tags.union(photo.tags_by_box)


def _recoverable(survey: Survey, config: Config, path: Path) -> dict[SliceKey, float | None]:
    mined = survey.roles.mined
    found = read_predictions(
        path, mined, list(set(survey.photos) - set(mined)), survey.dataset.crack_categories
    )
    evaluation = evaluate(match([photo.expanded(config.expand) for photo in mined], found), draws=0)
    return {each.key: each.recoverable_ap50 for each in evaluation.slices}


def _slices(
    survey: Survey, scenes: tuple[Scene, ...], recoverable: dict[SliceKey, float | None]
) -> list[SliceCheck]:
    images = {role: Counter(tags for p in getattr(survey.roles, role) for tags in _tags(p)) for role in ROLES}
    boxes, groups = Counter(tags for photo in survey.photos for tags in photo.tags_by_box), defaultdict(set)
    for photo in survey.roles.mined:
        for tags in photo.tags_by_box:
            groups[tags].add(photo.group)
    rendered = {
        (part.structure, str(part.surface))
        for scene in scenes
        for line in scene.meta_annotations.values()
        if line.component and (part := scene.components[line.component])
    }
    slices = [
        SliceCheck(
            structure=tags[0],
            surface=tags[1],
            images={role: images[role][tags] for role in ROLES},
            boxes=boxes[tags],
            mined_groups=len(groups[tags]),
            can_steer=len(groups[tags]) >= FEWEST_GROUPS,
            not_rendered=_lack(*tags, rendered) if scenes else None,
            recoverable_ap50=recoverable.get(tags),
        )
        for tags in set().union(*images.values())
    ]
    return sorted(slices, key=lambda each: (-(each.recoverable_ap50 or 0), -each.boxes, each.name))


def _lack(structure: str, surface: str, rendered: set[tuple[str, str]]) -> str | None:
    if surface == UNKNOWN:
        return "its surface is untagged"
    structures = {each.casefold() for each, own in rendered if own == generator_surface(surface)}
    if not structures:
        return "no scene has this surface"
    fitting = {structure, usual_name("structure", structure)}
    return (
        None
        if structure == UNKNOWN or fitting & structures
        else f"rendered only on a {' or '.join(sorted(structures))}"
    )


def _box_sizes(survey: Survey, expand: float) -> BoxSizes | None:
    scale = survey.scale
    scaled = (photo.expanded(expand).boxes * scale.factor(photo) for photo in survey.roles.train)
    if not len(sides := long_sides(np.concatenate([as_boxes([]), *scaled]))):
        return None
    return BoxSizes(
        percentiles={share: round(np.percentile(sides, share), 1) for share in (5, 50, 95)},
        tiny=(sides < TINY_PX).sum(),
        longer_than_a_tile=(sides > scale.size_px + 0.5).sum(),
    )
