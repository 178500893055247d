"""The real photos of a run, in their roles."""

import hashlib

from evaluator.errors import DataError
from evaluator.photo import Photo
from evaluator.roles import Roles, assign_roles
from evaluator.voc import Dataset, read_dataset
from generator.parameters import built_in_distributions
from loop import terminal
from loop.config import Config, RenderConfig, usable_cores
from loop.records import Record
from loop.rendering import Stock, render
from loop.run_folder import RunFolder
from loop.stages import load, save
from loop.translation import generator_surface

_STAND_IN_SEED = 2**40  # beyond every seed that the loop derives


class _StoredRoles(Record):
    roles: dict[str, list[str]]
    fingerprints: dict[str, str]


def read_roles(config: Config, folder: RunFolder) -> Roles:
    """The roles, with the true boxes expanded."""
    if config.stand_in_frames and not folder.has_trained:
        stock, look = Stock.of(RenderConfig()), built_in_distributions("stand_in")
        request = stock.request(look, config.stand_in_frames, config.size_px, _STAND_IN_SEED)
        render(request, folder.survey, usable_cores(config.cores), "Rendering the stand-in survey")
    with terminal.progress("Reading the photos"):
        dataset = read_dataset(config.data or folder.survey, config.labels)
    photos = [photo.expanded(config.expand) for photo in dataset.photos]
    if folder.has_trained:
        return _stored_roles(photos, folder)
    roles = assign_roles(photos, config.split_seed, config.seal)
    _check(dataset, roles)
    for note in dataset.notes:
        terminal.say(f"Note: {note}.")
    cracked = {photo.surface for photo in roles.mined if len(photo.boxes)}
    if foreign := sorted(tag for tag in cracked if not generator_surface(tag)):
        terminal.say(f"Note: no scene renders the surfaces {foreign}, so their failures cannot aim a batch.")
    if roles.moved:
        terminal.say(f"Note: {len(roles.moved)} photos left their split to join their group; see roles.json.")
    return roles


def store_roles(roles: Roles, folder: RunFolder) -> None:
    fingerprints = {photo.id: _fingerprint(photo) for photo in roles.train + roles.mined + roles.sealed}
    save(folder.roles, _StoredRoles(roles=roles.ids(), fingerprints=fingerprints))


def _stored_roles(photos: list[Photo], folder: RunFolder) -> Roles:
    """Refuses any other photos, for which the finished stages would not hold."""
    stored, by_id = load(folder.roles, _StoredRoles), {photo.id: photo for photo in photos}
    then, now = stored.fingerprints, {photo.id: _fingerprint(photo) for photo in photos}
    if changed := sorted(name for name in now | then if now.get(name) != then.get(name)):
        cause = "was added, removed or changed since the run began; restore it, or use a new --out"
        raise DataError(*(f"{name}: {cause}" for name in changed))
    return Roles(**{role: [by_id[name] for name in names] for role, names in stored.roles.items()})


def _fingerprint(photo: Photo) -> str:
    facts = (photo.digest, photo.boxes.tolist(), photo.structure, photo.surface, photo.group, photo.split)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _check(dataset: Dataset, roles: Roles) -> None:
    problems = [
        f"{dataset.root}: the {len(photos)} photos in the {role} role have no crack; add photos or groups"
        for role, photos in (("train", roles.train), ("mined", roles.mined))
        if not any(len(photo.boxes) for photo in photos)
    ]
    if not roles.sealed:
        problems.append(f"{dataset.root}: no group is left to seal; add groups, or set seal=false")
    if problems:
        raise DataError(*problems)
