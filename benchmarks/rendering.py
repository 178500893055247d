"""Labelled frames per second of `crackloop generate`, and of plain_blender.py on the same request.

Times are whole processes, start-up included. The default setting is so slow that it gets fewer frames.

    python benchmarks/rendering.py SCENE SIZE COUNT [--default-count N] [--seed S]
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CRACKLOOP = Path(sys.executable).with_name("crackloop")


def seconds(*command):
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def generate(scene, size, count, seed, out):
    return seconds(
        CRACKLOOP,
        "generate",
        "--scene",
        scene,
        "--size",
        size,
        "--count",
        count,
        "--seed",
        seed,
        "--out",
        out,
    )


def main(scene, size, count, default_count, seed):
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        ours = count / generate(scene, size, count, seed, root / "ours")
        cracked = sum(json.loads(path.read_bytes())["cracks"] > 0 for path in root.glob("ours/frames/*"))
        print(f"{scene}, {size} px: crackloop {ours:.3f} frames/s; {cracked} of {count} show a crack")
        request = json.loads((root / "ours/request.json").read_bytes())
        for setting, frames in (("tuned", count), ("default", default_count)):
            if frames:
                (root / "request.json").write_text(json.dumps(request | {"count": frames}))
                baseline = Path(__file__).with_name("plain_blender.py")
                theirs = frames / seconds(
                    sys.executable, baseline, root / "request.json", root / setting, setting
                )
                cracked = (root / setting / "frames_with_cracks").read_text()
                print(f"  {setting}: {theirs:.4f} frames/s, ratio {ours / theirs:.2f}", end="; ")
                print(f"{cracked} of {frames} show a crack")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene")
    parser.add_argument("size", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--default-count", type=int, default=4)
    parser.add_argument("--seed", type=int, default=7)
    main(**vars(parser.parse_args()))
