"""Makes a scene folder from a scan."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from generator.errors import RequestError
from generator.flights.camera import Lens
from generator.parameters import PARAMETERS
from generator.process import in_blender
from generator.scans.preparing import UP_AXES
from generator.scans.store import Scan, ScanRecord
from generator.scenes.checks import checked
from generator.scenes.files import validated, write_scene

SUFFIXES = (".obj", ".gltf", ".glb", ".fbx", ".ply", ".blend")
LARGEST_BYTES = 4 * 2**30


def scale_from(points: tuple[float, ...]) -> float:
    """From two points in the file's coordinates, and the metres between them."""
    if not (apart := math.dist(points[:3], points[3:6])):
        raise RequestError("the two points of --scale-from are the same")
    return points[6] / apart


def import_scan(
    file: Path, out: Path, up: str | None, scale: float, site: dict[str, Any]
) -> tuple[ScanRecord, str]:
    """Writes `out/scene.yaml` and `out/scan/`, or nothing. Also returns the axis taken to be up."""
    up = up and up.casefold().removeprefix("+")
    refusals = {
        f"{file}: not one of {', '.join(SUFFIXES)}": file.suffix.casefold() not in SUFFIXES,
        f"{file}: no such file": not file.is_file(),
        f"{file}: larger than the limit of 4 GiB": file.is_file() and file.stat().st_size > LARGEST_BYTES,
        f"{out} already holds files; choose an empty folder": out.is_file() or any(out.glob("*")),
        f"--up must be one of {', '.join(UP_AXES)}": up and up not in UP_AXES,
        "the scale must be above 0": not 0 < scale < math.inf,
    }
    if cause := next((text for text, applies in refusals.items() if applies), None):
        raise RequestError(cause)
    stand_in = {
        "wall": {"surface": "plaster", "slab": {"facing": "south", "origin_m": [0, 0, 0], "size_m": [1, 1]}}
    }
    # A mistyped place or time should not cost a long import.
    scene = checked(validated({"format": 1, "name": str(file), "site": site, "components": stand_in}))
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out, prefix=".partial-") as scratch:
        (folder := Path(scratch) / "scan").mkdir()
        (up,) = in_blender("scans.import_scan", file=file, out=folder, up=up, scale=scale)
        record = Scan(folder.rename(out / "scan")).record
    # From nearer than this, the texture of a 512 px frame would be a blur.
    bounds = PARAMETERS["distance_m"]
    near_m = round(min(max(0.6 * record.texel_m * Lens.of("square", 512).focal_px, 0.5), bounds.high / 2), 1)
    scene = scene.changed(
        scan=(out / "scan").resolve(), components={}, distance_m=(near_m, round(1.6 * near_m, 1))
    )
    write_scene(scene, out / "scene.yaml")
    return record, str(up)
