"""Writes a commented config for a dataset, and the tables that go with it."""

import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from evaluator.grouping.roles import assign_roles
from evaluator.tables import write_table
from evaluator.vocabulary import KINDS, ROLES
from loop import terminal
from loop.config import Config
from loop.config_layers import CONFIG_NAME, build_config
from loop.destinations import require_new
from loop.survey import Survey, read_survey

_TABLES = "tables"
_COMMENTS = {
    "preset": "smoke, cpu, gpu or paper. Any key of docs/configuration.md may be added below.",
    "data": "Each source may have its own value for any key under `labels`, such as `surface: masonry`.",
    "scale": "auto, whole, or a tile's side in the photos' own pixels.",
    "expand": "True boxes grow by this many pixels, in training and in scoring.",
    "sites": "Photos without a group that were taken this near to each other show one site.",
    "tuner": "optuna, manual (you choose each batch) or none.",
    "iterations": "Challengers after the real-only iteration 0.",
    "labels.classes": "The classes that are cracks. Not needed with one class, or with one called crack.",
    "labels.unlabelled": "For photos without a label file: refuse, undamaged or skip.",
    "labels.tables": "Tables of tags, groups and roles; a folder stands for all the tables in it.",
    "labels.folders": "What the levels of folders name, such as [structure, surface].",
    "labels.surfaces": "Your word or element: its surface. Scenes have plaster, masonry, concrete, asphalt.",
}


def initialise(config: Config, preset: str, folder: Path) -> None:
    tables = {name: folder / _TABLES / f"{name}.csv" for name in ("roles", "sites", "tags")}
    for path in (folder / CONFIG_NAME, *tables.values()):
        require_new(path, config)
    survey = read_survey(config)
    survey.dataset.remarks.raise_problems()
    terminal.note(*survey.dataset.remarks.notes)
    (folder / _TABLES).mkdir(parents=True, exist_ok=True)
    _write_roles(survey, config, tables["roles"])
    _write_sites(survey, tables["sites"])
    _write_tags(survey, tables["tags"])
    (folder / CONFIG_NAME).write_text(_config_text(config, preset, survey), encoding="utf-8")
    terminal.say(f"{folder / CONFIG_NAME}: the settings. Next: crackloop check {folder}")


def _write_roles(survey: Survey, config: Config, path: Path) -> None:
    if problems := survey.role_problems():
        terminal.note(*problems, "the roles are not stored until that is mended")
        return
    roles = assign_roles(survey.photos, config.split_seed)  # with a seal, which the config can lift
    write_table(
        path,
        ["image", "role"],
        [(survey.dataset.lasting_name(photo), role) for role in ROLES for photo in getattr(roles, role)],
    )
    terminal.say(f"{path}: each photo's role. Delete it to draw them again.")


def _write_sites(survey: Survey, path: Path) -> None:
    rows = [
        (
            survey.dataset.lasting_name(photo),
            photo.group,
            photo.capture.time or "",
            *(photo.capture.place_deg or ("", "")),
        )
        for photo in sorted(survey.photos, key=lambda each: each.group or "")
        if photo.id in survey.grouping.by_site
    ]
    if rows:
        write_table(path, ["image", "group", "taken", "latitude", "longitude"], rows)
        terminal.say(f"{path}: {len({row[1] for row in rows})} sites, from EXIF. Correct any that are wrong.")


def _write_tags(survey: Survey, path: Path) -> None:
    """Sealed photos come last: they cannot serve as examples."""
    photos = dict.fromkeys(photo for role in ROLES for photo in getattr(survey.roles, role))
    if untagged := [photo for photo in photos if any(photo.lacks_tag(kind) for kind in KINDS)]:
        write_table(
            path, ["image", *KINDS], [(survey.dataset.lasting_name(photo), "", "") for photo in untagged]
        )
        terminal.say(f"{path}: {len(untagged)} photos lack a tag. Fill in a few, then run `crackloop tag`.")


def _config_text(config: Config, preset: str, survey: Survey) -> str:
    own, usual = (
        config.model_dump(mode="json"),
        build_config(preset=preset, options={"data": config.data}).model_dump(mode="json"),
    )
    labels = own["labels"]
    labels["tables"] = [*labels["tables"], _TABLES]
    words = Counter(surface for photo in survey.photos for _, surface in photo.tags_by_box)
    elements = sorted(survey.dataset.elements.items(), key=lambda each: (-words[each[1]], each[0]))
    labels["surfaces"] = dict(elements) | labels["surfaces"]
    comments = _COMMENTS | {"scale": f"{_COMMENTS['scale']} For these photos: {survey.scale}."}
    return _section({"preset": preset, "data": own["data"]} | own, usual, comments, "").lstrip()


def _section(own: dict[str, Any], usual: dict[str, Any], comments: dict[str, str], prefix: str) -> str:
    """The keys that have a comment or were changed."""
    text = ""
    for key, value in own.items():
        if key == "labels":
            text += "\nlabels:" + textwrap.indent(_section(value, usual[key], comments, "labels."), "  ")
        elif (comment := comments.get(prefix + key)) or value != usual[key]:
            text += f"\n# {comment}\n" if comment else "\n"
            text += yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False)
    return text
