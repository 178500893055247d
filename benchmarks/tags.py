"""Proposes surfaces for a dataset's mined photos from a few train photos of each, and scores them.

python benchmarks/tags.py DATA
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from evaluator.datasets.reading import read_photos
from evaluator.grouping.roles import assign_roles
from evaluator.proposing import look_of, propose

roles = assign_roles(read_photos(Path(sys.argv[1])))
train, mined = (
    [photo for photo in some if photo.given_tag("surface")] for some in (roles.train, roles.mined)
)
looks, surfaces = {photo: look_of(photo) for photo in train + mined}, Counter(each.surface for each in mined)
print(f"{len(mined)} photos; the commonest surface is {max(surfaces.values()) / len(mined):.0%}")
for count in (3, 5, 10):
    shares = []
    for seed in range(10):
        shuffled = np.random.default_rng(seed).permutation(np.array(train, object))
        examples = [
            photo for name in surfaces for photo in [p for p in shuffled if p.surface == name][:count]
        ]
        proposed = propose("surface", examples, mined, looks).tags
        shares.append(np.mean([tag == photo.surface for photo, (tag, _) in proposed.items()]))
    print(f"{count} of each: {np.mean(shares):.0%} right ({min(shares):.0%} to {max(shares):.0%})")
