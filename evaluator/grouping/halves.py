"""Parts the mined photos into those that tune a batch and those that judge it."""

from collections import defaultdict
from collections.abc import Sequence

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
        (name for name in groups if cracks[name]),
        key=lambda name: (min(cracks[name]), -len(cracks[name]), name),
    )
    if len(cracked) < 2:
        return list(photos), list(photos)
    bare = sorted(set(groups) - set(cracked))
    # First, second, second, first: by turns alone, the first half would get the larger of each pair.
    first = {name for names in (cracked, bare) for place, name in enumerate(names) if place % 4 in (0, 3)}
    return (
        [photo for photo in photos if (photo.group or photo.id) in first],
        [photo for photo in photos if (photo.group or photo.id) not in first],
    )
