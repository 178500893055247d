"""Time, peak memory and disk of each iteration of a long run.

python benchmarks/long_run.py OUT [the other arguments of `crackloop run`]
"""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil
from rendering import CRACKLOOP

from loop.speeds import bytes_in


def main(out, *arguments):
    run, index, peak, began = Path(out).resolve() / "run", 0, 0, time.monotonic()
    run.parent.mkdir()
    stored = "--set", f"mlruns={run.parent / 'mlruns'}"
    process, start = (
        psutil.Popen([CRACKLOOP, "run", "--out", run, *stored, *arguments], stderr=subprocess.DEVNULL),
        began,
    )
    print("iteration, seconds, peak GiB of all processes, GiB of the first, MB of the run, MB of MLflow")
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess, FileNotFoundError):
            own = process.memory_info().rss
            peak = max(peak, own + sum(each.memory_info().rss for each in process.children()))
            if (run / f"iterations/{index:02d}/iteration.json").exists():
                now, disk = (
                    time.monotonic(),
                    [f"{bytes_in(each) / 1e6:.0f}" for each in (run, run.parent / "mlruns")],
                )
                print(
                    index,
                    f"{now - began:.1f}",
                    f"{peak / 2**30:.2f}",
                    f"{own / 2**30:.2f}",
                    *disk,
                    sep=", ",
                    flush=True,
                )
                index, peak, began = index + 1, 0, now
        time.sleep(0.25)
    assert process.returncode == 0
    print(f"in all: {time.monotonic() - start:.0f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
