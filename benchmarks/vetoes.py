"""How often does a slice veto a challenger that is no worse, and how often one that is?

RUN has finished iteration 1. Its challenger and control swap their predictions on a random half of the
mined groups, which makes two equal detectors. Then one loses its boxes on a share of one surface's photos.

    python benchmarks/vetoes.py RUN
"""

import sys
from pathlib import Path

import numpy as np

from evaluator.mining.bootstrap import FEWEST_GROUPS
from evaluator.mining.comparison import compare_tallies
from evaluator.mining.matching import match
from evaluator.mining.tally import Tally
from loop.run_folder import RunFolder
from loop.running import opened

PAIRS = 200

folder = RunFolder(Path(sys.argv[1]).resolve())
with opened(folder.stored().config, folder) as shop:
    one, other = (shop.assessor.tally(each, "mined") for each in (folder.iteration(1), folder.control(1)))
    surfaces = [
        key[1] for key in one.keys if key[0] is None and one.slice(key).cracked_groups >= FEWEST_GROUPS
    ]
blind = match([each.photo for each in one.matches], {})
both = np.array([one.matches, other.matches], object)
for share in (0, 0.25, 0.5):
    vetoes = []
    for seed in range(PAIRS):
        rng = np.random.default_rng(seed)
        first, second = np.where(rng.integers(2, size=one.groups)[one.photo_group], both, both[::-1])
        on_surface = [each.photo.surface == surfaces[seed % len(surfaces)] for each in first]
        first = np.where(on_surface & (rng.random(len(first)) < share), blind, first)
        gain = compare_tallies(Tally(list(first)), Tally(list(second)))
        vetoes.append((bool(gain.worse_slices), any(each.is_clearly_worse for each in gain.slices)))
    widened, plain = np.mean(vetoes, axis=0)
    print(f"blind on {share:.0%} of a surface: {widened:.0%} vetoed; {plain:.0%} by plain intervals")
