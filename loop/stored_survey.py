"""The photos of a run: staged once, and held to the roles that they got when it began."""

import hashlib
import os
from dataclasses import replace
from functools import partial

from evaluator.datasets.source import Source
from evaluator.errors import DataError
from evaluator.grouping.past import Past
from evaluator.grouping.roles import Roles
from evaluator.photo import Photo
from evaluator.scale import Scale
from generator.parameters import built_in_distributions
from loop import terminal
from loop.config import Config, RenderConfig, usable_cores
from loop.detector.staging import staged
from loop.records import Record
from loop.rendering import Stock, render
from loop.run_folder import RunFolder
from loop.stages import load
from loop.survey import Survey, read_survey
from loop.translation import generator_surface

_STAND_IN_SEED = 2**40  # beyond every seed that the loop derives
_SAMPLE = 64


class StoredSurvey(Record):
    roles: dict[str, list[str]]
    groups: dict[str, str | None]
    fingerprints: dict[str, str]
    scale: Scale
    mined_tiles: list[str]  # a sample, by paths from the run folder, on which to check an exported model

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(sorted(self.fingerprints.items())).encode()).hexdigest()[:16]


def run_survey(
    config: Config, folder: RunFolder, past: Past | None, scale: Scale | None
) -> tuple[StoredSurvey, Roles]:
    """The record, and the staged photos with their true boxes expanded. The last two are an earlier run's."""
    if config.stand_in_frames:
        if not folder.has_trained:
            stock, look = Stock.of(RenderConfig()), built_in_distributions("stand_in")
            request = stock.request(look, config.stand_in_frames, config.size_px, _STAND_IN_SEED)
            render(request, folder.survey, usable_cores(config.cores), "Rendering the stand-in survey")
        config = config.model_copy(update={"data": (Source(path=folder.survey),)})
    stored = load(folder.roles, StoredSurvey) if folder.has_trained else None
    survey = read_survey(
        config, partial(staged, folder=folder.staged), scale=stored.scale if stored else scale, past=past
    )
    survey.dataset.remarks.raise_problems()
    now = {photo.id: _fingerprint(photo) for photo in survey.dataset.photos}
    stored = stored or _begun(survey, now, folder)
    # The finished stages would not hold for other photos.
    if changed := sorted(
        name for name in now | stored.fingerprints if now.get(name) != stored.fingerprints.get(name)
    ):
        cause = "was added, removed or changed since the run began; restore it, or use a new --out"
        raise DataError(*(f"{name}: {cause}" for name in changed))
    by_id = {
        photo.id: replace(photo, group=stored.groups[photo.id]).expanded(config.expand)
        for photo in survey.photos
    }
    return stored, Roles(**{role: [by_id[name] for name in names] for role, names in stored.roles.items()})


def _begun(survey: Survey, fingerprints: dict[str, str], folder: RunFolder) -> StoredSurvey:
    if problems := survey.role_problems():
        raise DataError(*problems)
    terminal.note(*survey.dataset.remarks.notes)
    cracked = {surface for photo in survey.roles.mined for _, surface in photo.tags_by_box}
    if foreign := sorted(tag for tag in cracked if not generator_surface(tag)):
        terminal.note(f"no scene renders the surfaces {foreign}, so their failures cannot aim a batch")
    groups = {photo.id: photo.group for photo in survey.photos}
    tiles = [piece.path for photo in survey.roles.mined for piece in photo.tiles]
    return StoredSurvey(
        roles=survey.roles.ids(),
        groups=groups,
        fingerprints=fingerprints,
        scale=survey.scale,
        mined_tiles=[os.path.relpath(path, folder.root) for path in tiles[:: len(tiles) // _SAMPLE + 1]],
    )


def _fingerprint(photo: Photo) -> str:
    tags = photo.structure, photo.surface, photo.tags_by_box, photo.group, photo.split, photo.role
    return hashlib.sha256(
        repr((photo.digest, photo.upright, photo.boxes.tolist(), tags)).encode()
    ).hexdigest()[:16]
