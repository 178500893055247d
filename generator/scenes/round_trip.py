"""Takes a scene to Blender and back. Only what was changed there is changed in the scene file."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from generator.errors import RequestError
from generator.files import whole_file
from generator.parameters import SURFACES
from generator.process import in_blender
from generator.scenes.checks import checked
from generator.scenes.files import apply_changes, scene_tree, validated
from generator.scenes.scene import Scene


def export_blend(scene: Scene, out: Path) -> None:
    with whole_file(out) as partial:
        list(in_blender("drafting.write_draft", scene=scene.model_dump_json(), out=partial))


def updated_from(scene: Scene, blend: Path) -> Scene:
    (draft,) = in_blender("drafting.read_draft", file=blend, scene=scene.model_dump_json())
    before, after, tree = draft["before"], draft["after"], scene_tree(scene)
    for section, entries in after["lines"].items():
        old, current = before["lines"][section], tree.setdefault(section, {})
        # What was deleted in the scene file meanwhile stays deleted, unless it was changed in Blender too.
        changed = {name: each for name, each in entries.items() if name in current or each != old.get(name)}
        apply_changes(current, old, changed)
        for name, each in changed.items():
            if "line_m" in each and each["line_m"] != old.get(name, {}).get("line_m"):
                current[name].pop("component", None)  # it may have moved to another
            if each.get("group"):
                tree.setdefault("groups", {}).setdefault(each["group"], {})
    components = tree.setdefault("components", {})
    for name in before["selections"].keys() - after["selections"].keys():
        components.pop(name, None)
    for label, faces in after["selections"].items():
        if faces != before["selections"].get(label):
            name, tags = _tags(label, components, blend)
            kept = {
                key: value
                for key, value in components.get(name, {}).items()
                if key not in ("object", "box_m")
            }
            components[name] = kept | tags | {"faces": _saved(faces, scene, blend)}
    for line in tree["meta_annotations"].values():
        if line.get("component") not in components:
            line.pop("component", None)
    return checked(validated(tree | {"name": str(blend)}))


def _tags(label: str, components: dict[str, Any], blend: Path) -> tuple[str, dict[str, str]]:
    """A new vertex group is called `NAME: SURFACE` or `NAME: SURFACE, STRUCTURE`."""
    if label in components:
        return label, {}
    name, _, words = label.partition(":")
    surface, _, structure = (each.strip() for each in words.partition(","))
    if surface.casefold() not in SURFACES:
        raise RequestError(
            f"{blend}: the vertex group {label!r} needs a surface: call it '{name}: masonry, building', "
            f"with one of {', '.join(SURFACES)}"
        )
    return name.strip(), {"surface": surface} | ({"structure": structure} if structure else {})


def _saved(faces: list[int], scene: Scene, blend: Path) -> str:
    """Under a name made from its content, so that no earlier selection is overwritten."""
    if not scene.scan:
        raise RequestError(f"{blend}: vertex groups select parts of a scan, and this scene is made of slabs")
    indices = np.array(faces, np.int32)
    name = f"faces-{hashlib.sha256(indices.tobytes()).hexdigest()[:12]}.npy"
    with whole_file(scene.scan / name) as out:
        np.save(out, indices)
    return name
