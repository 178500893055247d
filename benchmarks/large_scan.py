"""Import time, peak memory and time a frame, for a scan and for the same scan with each face split in 36.

SCENE is the folder that the OBJ was imported to, with its components and lines. WORK keeps the large copy.

    python benchmarks/large_scan.py SCAN.obj SCENE WORK [--frames 256:128 1088:16]
"""

import argparse
import os
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rendering import CRACKLOOP, generate

PARTS = 6
SPOTS = [(i, j) for i in range(PARTS + 1) for j in range(PARTS + 1 - i)]
WEIGHTS = np.array([(PARTS - i - j, i, j) for i, j in SPOTS]) / PARTS
CORNERS = [((i, j), (i + 1, j), (i, j + 1)) for i, j in SPOTS if i + j < PARTS]
CORNERS += [((i + 1, j), (i + 1, j + 1), (i, j + 1)) for i, j in SPOTS if i + j < PARTS - 1]
FACES = np.array([[SPOTS.index(spot) for spot in face] for face in CORNERS])


def subdivide(source, out):
    rows = [line.split() for line in source.read_text().splitlines() if line.strip()]
    points = np.array([row[1:4] for row in rows if row[0] == "v"], float)
    uv, written = np.array([row[1:3] for row in rows if row[0] == "vt"], float), 1
    with out.open("w") as stream:
        for kind, *words in rows:
            if kind in ("mtllib", "usemtl"):
                stream.write(f"{kind} {words[0]}\n")
            elif kind == "f":
                own = np.array([word.split("/")[:2] for word in words], int) - 1
                stream.write(
                    "v %.6f %.6f %.6f\n" * len(SPOTS) % tuple((WEIGHTS @ points[own[:, 0]]).ravel().tolist())
                )
                stream.write(
                    "vt %.6f %.6f\n" * len(SPOTS) % tuple((WEIGHTS @ uv[own[:, 1]]).ravel().tolist())
                )
                stream.write(
                    "f %d/%d %d/%d %d/%d\n" * len(FACES) % tuple((FACES + written).repeat(2).tolist())
                )
                written += len(SPOTS)


def measured_import(file, out):
    began = time.perf_counter()
    process = subprocess.Popen([CRACKLOOP, "scene", "import", file, "--out", out])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds, peak_gib = time.perf_counter() - began, usage.ru_maxrss / 2**20
    print(f"{file.name}, {file.stat().st_size / 1e6:.0f} MB: {seconds:.0f} s, peak {peak_gib:.1f} GiB")


def main(scan, scene, work, frames):
    if not (work / "scene").exists():
        shutil.copytree(scan.parent, work, copy_function=shutil.copyfile)
        work.chmod(0o755)
        subdivide(scan, work / "large.obj")
        measured_import(scan, work / "small")
        measured_import(work / "large.obj", work / "scene")
    shutil.copyfile(scene / "scene.yaml", work / "scene/scene.yaml")
    for size, count in (map(int, each.split(":")) for each in frames):
        with TemporaryDirectory() as scratch:
            small, large = (
                generate(each, size, count, 7, Path(scratch) / str(k)) / count
                for k, each in enumerate((scene, work / "scene"))
            )
        print(f"{size} px: {small:.2f} s a frame, {large:.2f} s if large: {large / small:.2f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("scan", "scene", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--frames", nargs="*", default=["256:128", "1088:16"], metavar="SIZE:COUNT")
    main(**vars(parser.parse_args()))
