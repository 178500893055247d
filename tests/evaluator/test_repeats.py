"""What judging a challenger and repeating a run rest on."""

from collections import Counter

import numpy as np
import pytest

from evaluator.grouping.halves import halves
from evaluator.mining.comparison import compare_tallies
from evaluator.mining.matching import match
from evaluator.mining.repeats import mean_ap50
from evaluator.mining.tally import Tally
from tests.support import detections, photo

BOX = 10, 10, 50, 50
PHOTOS = [photo(f"p{index}", [BOX]) for index in range(50)]


def finding(count):
    return Tally(match(PHOTOS, {each.id: detections((*BOX, 0.9)) for each in PHOTOS[:count]}))


@pytest.mark.parametrize("seed", range(20))
def test_the_halves_share_no_group_and_each_has_every_surface(seed):
    rng = np.random.default_rng(seed)
    surfaces = rng.choice(["brick", "plaster", "concrete"], rng.integers(2, 30))
    photos = [
        photo(
            f"{group}_{index}", [BOX] * int(group < 2 or rng.integers(3)), surface=surface, group=str(group)
        )
        for group, surface in enumerate(surfaces)
        for index in range(rng.integers(1, 5))
    ]
    first, second = halves(photos)
    assert Counter(first + second) == Counter(photos)
    assert not {each.group for each in first} & {each.group for each in second}
    one, other = (
        Counter({each.group: each.surface for each in half if len(each.boxes)}.values())
        for half in (first, second)
    )
    assert one and other
    for surface in surfaces:
        assert abs(one[surface] - other[surface]) <= 2 or one[surface] == 5
        assert one[surface] + other[surface] < 6 or (one[surface] >= 5 and other[surface] >= 1)
    assert set(halves(photos[::-1])[0]) == set(first)


def test_one_cracked_group_is_not_parted():
    photos = [photo("a", [BOX]), photo("b", [])]
    assert halves(photos) == (photos, photos)


def test_one_seed_has_the_interval_of_the_photos_alone():
    alone, paired = mean_ap50([finding(30)], [finding(20)]), compare_tallies(finding(30), finding(20))
    assert (alone.value, alone.interval) == (paired.ap50, paired.interval)
    assert alone.value == pytest.approx(finding(30).ap50 - finding(20).ap50)


def test_cracks_gained_stand_beside_the_wrong_boxes_that_they_cost():
    eager = {each.id: detections((60, 60, 90, 90, 0.95), (*BOX, 0.9)) for each in PHOTOS[:30]}
    gain = compare_tallies(Tally(match(PHOTOS, eager)), finding(20))
    assert (gain.gained, gain.lost, gain.wrong_boxes) == (10, 0, (30, 0))


def test_seeds_that_disagree_widen_the_interval_by_students_margin():
    control = [finding(20)] * 3
    steady, lucky = (
        mean_ap50([finding(each) for each in counts], control) for counts in ((30, 30, 30), (21, 24, 45))
    )
    assert lucky.value == pytest.approx(steady.value, abs=0.01)
    assert steady.interval[0] > 0 > lucky.interval[0]
    margin = 4.303 * np.std([1, 4, 25], ddof=1) / 50 / 3**0.5
    assert lucky.value - lucky.interval[0] == pytest.approx(margin, rel=0.03)


def test_an_expansion_replaces_the_one_before():
    assert photo("a", [BOX]).expanded(7).expanded(2).boxes.tolist() == [[8, 8, 52, 52]]
