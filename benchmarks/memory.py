"""The memory of `crackloop generate` and its workers, in each fifth of a long batch.

python benchmarks/memory.py [--count 5000] [--size 128]
"""

import argparse
import contextlib
import subprocess
import time
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from rendering import CRACKLOOP


def main(count, size):
    with TemporaryDirectory() as out:
        process = subprocess.Popen(
            [CRACKLOOP, "generate", "--count", str(count), "--size", str(size), "--out", out]
        )
        parent, samples = psutil.Process(process.pid), []
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):  # a worker was just replaced
                samples.append(sum(each.memory_info().rss for each in (parent, *parent.children())))
            time.sleep(1)
        assert process.returncode == 0
    peaks = ", ".join(f"{each.max() / 2**30:.2f}" for each in np.array_split(samples, 5))
    print(f"{count} frames at {size} px in {len(samples)} s; peak GiB in each fifth: {peaks}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--size", type=int, default=128)
    main(**vars(parser.parse_args()))
