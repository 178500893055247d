"""The changes that commands make to a scene file."""

from pathlib import Path
from typing import Any

from generator.errors import RequestError
from generator.scenes.checks import checked
from generator.scenes.files import read_scene, scene_tree, validated, write_scene
from generator.scenes.model import Model
from generator.scenes.proposals import with_proposals
from generator.scenes.round_trip import updated_from


def set_component(path: Path, name: str, given: dict[str, Any]) -> int:
    """Adds a component, or changes the given keys of one. Returns its number of faces."""
    scene = read_scene(path)
    tree = scene_tree(scene)
    own = tree.setdefault("components", {}).setdefault(name, {})
    own |= {key: value for key, value in given.items() if value is not None}
    if given.get("object") or given.get("box_m"):  # a new selection may take over lines, or give them up
        for line in tree.get("meta_annotations", {}).values():
            line.pop("component", None)
    scene = checked(validated(tree | {"name": scene.name}))
    write_scene(scene, path)
    return int((Model(scene).mesh.components == list(scene.components).index(name)).sum())


def propose(path: Path) -> int:
    """Returns the number of new lines."""
    scene = checked(read_scene(path))
    if not scene.crackable:
        raise RequestError(
            f"{scene.name}: has no component that can crack; add one with `crackloop scene component`"
        )
    scene, added = with_proposals(scene)
    if not scene.meta_annotations:
        raise RequestError(
            f"{scene.name}: no even face was found; check the up axis and the scale in a preview"
        )
    write_scene(scene, path)
    return added


def update(path: Path, blend: Path) -> dict[str, tuple[int, int, int]]:
    """Returns how many entries of each section were added, changed and removed."""
    before = checked(read_scene(path))
    after, counts = updated_from(before, blend), {}
    for section in ("components", "meta_annotations", "existing_cracks"):
        old, new = getattr(before, section), getattr(after, section)
        counts[section] = (
            len(new.keys() - old),
            sum(old[k] != new[k] for k in old.keys() & new),
            len(old.keys() - new),
        )
    write_scene(after, path)
    return counts
