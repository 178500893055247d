"""Small scenes and scans, and renders of many requests in one Blender process."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from generator.parameters import PARAMETERS, built_in_distributions
from generator.request import Request, Settings
from generator.scenes.checks import checked
from generator.scenes.scene import Scene

ROOT = Path(__file__).parents[2]
# Nothing is left to chance, so that a test sees the one value that it changes.
PLAIN = {name: each.low for name, each in PARAMETERS.items() if name != "weight"}
PLAIN.update(probability=1, length_pct=100, thickness_mm=12, depth_mm=60, distance_m=1, exposure=1)


def plain(surface="plaster", **values):
    return built_in_distributions()[surface].changed(PLAIN | values)


def slab(surface="plaster", origin_m=(-3, 0, 0), size_m=(6, 6), **more):
    return {"surface": surface, "slab": {"facing": "south", "origin_m": origin_m, "size_m": size_m, **more}}


def hover(position_m=(0, -1, 3), look_at_m=(0, 0, 3), **more):
    return [{"kind": "waypoints", "waypoints": [{"position_m": position_m, "look_at_m": look_at_m}], **more}]


def wall_scene(surface="plaster", **more):
    """A wall that faces south, with a level line of 0.8 m, seen square-on from 1 m."""
    tree = {
        "format": 1,
        "components": {"wall": slab(surface)},
        "meta_annotations": {"level": {"line_m": [[-0.4, 0, 3], [0.4, 0, 3]]}},
        "flights": hover(weather="overcast"),
    }
    return checked(Scene.model_validate(tree | more))


def request_for(scene=None, surface="plaster", count=1, settings=None, size_px=192, **values):
    return Request(
        scenes=(scene or wall_scene(surface),),
        distributions={surface: plain(surface, **values)},
        count=count,
        size_px=size_px,
        seed=3,
        settings=Settings(**{"undamaged_share": 0} | (settings or {})),
    )


def shots(requests, folder):
    """For each named request, its frames: see shots.py."""
    (folder / "requests").write_bytes(pickle.dumps(requests))
    subprocess.run(
        [sys.executable, "-m", "tests.generator.shots", folder], cwd=ROOT, stdout=subprocess.DEVNULL
    )
    return pickle.loads((folder / "shots").read_bytes())


def blender(script, *arguments):
    """Runs a script as a user's own Blender would."""
    command = [
        sys.executable,
        "-c",
        f"import bpy, sys\n{script}\nprint('FINISHED', flush=True)",
        *map(str, arguments),
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "FINISHED" in result.stdout, result.stderr
    return result.stdout


def facade(step_m=0.1):
    """An open, slightly rough wall, 8 m by 5 m, facing -y, with two window holes: vertices and faces."""
    xs, zs = np.arange(-4, 4.001, step_m), np.arange(0, 5.001, step_m)
    x, z = np.meshgrid(xs, zs)
    vertices = np.column_stack([x.ravel(), (0.01 * np.sin(5 * x) * np.cos(4 * z)).ravel(), z.ravel()])
    index = np.arange(x.size).reshape(x.shape)
    a, b, c, d = (each.ravel() for each in (index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]))
    faces = np.concatenate([np.column_stack([a, b, c]), np.column_stack([a, c, d])])
    x, _, z = vertices[faces].mean(axis=1).T
    return vertices, faces[~((np.abs(np.abs(x) - 1.6) < 0.6) & (np.abs(z - 2.2) < 0.7))]


def write_obj(path, vertices, faces, uv):
    """Its texture is red on the left, blue on the right, and lighter at the top."""
    pixels = np.tile(np.repeat([[200, 120, 110], [110, 120, 200]], 256, axis=0), (512, 1, 1))
    pixels[:128] += 40
    Image.fromarray(pixels.astype(np.uint8)).save(path.with_name("wall picture.png"))
    path.with_suffix(".mtl").write_text("newmtl wall\nmap_Kd wall picture.png\n")
    lines = [f"mtllib {path.stem}.mtl", "o wall", "usemtl wall"]
    lines += ["v {:.6f} {:.6f} {:.6f}".format(*each) for each in vertices]
    lines += ["vt {:.6f} {:.6f}".format(*each) for each in uv]
    lines += ["f {0}/{0} {1}/{1} {2}/{2}".format(*each + 1) for each in faces]
    path.write_text("\n".join(lines) + "\n")
    return path


def facade_uv(vertices):
    return 0.01 + 0.98 * (vertices[:, [0, 2]] + [4, 0]) / [8, 5]
