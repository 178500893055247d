"""Reads, checks and writes scene files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from generator.errors import RequestError
from generator.files import whole_file
from generator.scenes.checks import checked
from generator.scenes.families import FAMILIES, SETS, built_in_scene
from generator.scenes.scene import Scene

BUILT_IN = tuple(SETS)
_VARIANTS = 2  # of each family in a batch; the next batch has others


def load_scenes(names: Sequence[str], seed: int) -> tuple[Scene, ...]:
    """Each name is a set, a family, FAMILY:SEED or a scene file."""
    scenes: list[Scene] = []
    for name in names:
        if is_seeded(name):
            seeds = np.random.default_rng(seed).integers(10**6, size=_VARIANTS).tolist()
            scenes += [built_in_scene(family, each) for family in SETS.get(name, [name]) for each in seeds]
        elif (fixed := re.fullmatch(r"(.+):(\d+)", name)) and fixed[1] in FAMILIES:
            scenes.append(built_in_scene(fixed[1], int(fixed[2])))
        else:
            scenes.append(checked(read_scene(Path(name))))
    return tuple(scenes)


def is_seeded(name: str) -> bool:
    return name in SETS or name in FAMILIES


def scene_file(path: Path) -> Path:
    return path / "scene.yaml" if path.is_dir() else path


def read_scene(path: Path) -> Scene:
    """As it is written: its geometry is not yet checked."""
    path = scene_file(path)
    tree = _parsed(YAML(typ="safe"), path)
    if not isinstance(tree, dict):
        raise RequestError(f"{path}: not a scene file; a scan needs `crackloop scene import` first")
    tree = {key: value for key, value in tree.items() if value is not None} | {"name": str(path)}
    if isinstance(tree.get("scan"), str):
        tree["scan"] = (path.parent / tree["scan"]).resolve()
    return validated(tree)


def validated(tree: dict[str, Any]) -> Scene:
    try:
        return Scene.model_validate(tree)
    except ValidationError as error:
        causes = (
            ": ".join(
                filter(
                    None,
                    (
                        tree["name"],
                        ".".join(map(str, each["loc"])),
                        each["msg"].removeprefix("Value error, "),
                    ),
                )
            )
            for each in error.errors()
        )
        raise RequestError("\n".join(causes)) from error


def scene_tree(scene: Scene) -> dict[str, Any]:
    """Without the values that are defaults. The site is whole, since a time needs its place."""
    tree = scene.model_dump(mode="json", exclude_defaults=True)
    return (
        tree | {"site": scene.site.model_dump(mode="json", exclude_none=True)}
        if scene.site.captured
        else tree
    )


def write_scene(scene: Scene, path: Path) -> None:
    """Changes only what differs from the file, so that its comments and layout stay."""
    path, yaml = scene_file(path), YAML()
    yaml.width, yaml.preserve_quotes = 200, True
    document = _parsed(yaml, path) if path.exists() else CommentedMap()
    before, after = scene_tree(read_scene(path)) if path.exists() else {}, scene_tree(scene)
    for tree in (before, after):
        tree.pop("name", None)
        if "scan" in tree:
            tree["scan"] = os.path.relpath(tree["scan"], path.parent.resolve())
    apply_changes(document, before, after)
    with whole_file(path) as out:
        yaml.dump(document, out)


def apply_changes(target: dict[Any, Any], before: dict[str, Any], after: dict[str, Any]) -> None:
    """Makes in `target` the changes that lead from `before` to `after`."""
    keys = {str(key): key for key in target}  # YAML reads a name such as 1 as a number
    for name in before | after:
        key, old, new = keys.get(name, name), before.get(name), after.get(name)
        if isinstance(new, dict) and isinstance(target.get(key), dict):
            apply_changes(target[key], old or {}, new)
        elif name not in after:
            target.pop(key, None)
        elif old != new:
            target[key] = _laid_out(new)


def _laid_out(value: Any) -> Any:
    """Numbers stay on one line."""
    if isinstance(value, dict):
        return CommentedMap({key: _laid_out(each) for key, each in value.items()})
    if isinstance(value, list):
        value = CommentedSeq(map(_laid_out, value))
        if not any(isinstance(each, dict) for each in value):
            value.fa.set_flow_style()
    return value


def _parsed(yaml: YAML, path: Path) -> Any:
    if path.suffix.casefold() not in (".yaml", ".yml") and path.is_file():
        raise RequestError(f"{path}: not a .yaml scene file; a scan needs `crackloop scene import` first")
    try:
        return yaml.load(path.read_bytes())
    except OSError as error:
        raise RequestError(
            f"{path}: {error.strerror}; built-in scenes: {', '.join((*SETS, *FAMILIES))}"
        ) from error
    except (YAMLError, ValueError) as error:
        raise RequestError(f"{path}: not valid YAML: {error}") from error
