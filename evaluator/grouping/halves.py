"""Parts the mined photos into those that tune a batch and those that judge it."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from evaluator.mining.bootstrap import FEWEST_GROUPS
from evaluator.photo import Photo


def halves(photos: Sequence[Photo]) -> tuple[list[Photo], list[Photo]]:
    """No group is in both, and each gets its share of every surface.

    With under two cracked groups there is nothing to part, and each half is the whole.
    """
    groups = defaultdict(list)
    for photo in photos:
        groups[photo.group or photo.id].append(photo)
    cracks = {name: [tags[::-1] for each in own for tags in each.tags_by_box] for name, own in groups.items()}
    cracked = sorted(
        filter(cracks.get, groups), key=lambda name: (min(cracks[name]), -len(cracks[name]), name)
    )
    if len(cracked) < 2:
        return list(photos), list(photos)
    bare = sorted(set(groups) - set(cracked))
    # First, second, second, first: by turns alone, the first half would get the larger of each pair.
    tuning = {name for names in (cracked, bare) for place, name in enumerate(names) if place % 4 in (0, 3)}
    for _, names in groupby(cracked, lambda name: min(cracks[name])[0]):
        # A surface steers only with enough groups, so it gets them if one is still left to judge.
        if len(own := sorted(names, key=lambda name: name not in tuning)) > FEWEST_GROUPS:
            tuning.update(own[:FEWEST_GROUPS])
    return (
        [photo for photo in photos if (photo.group or photo.id) in tuning],
        [photo for photo in photos if (photo.group or photo.id) not in tuning],
    )
