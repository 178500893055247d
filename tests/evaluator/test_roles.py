from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from evaluator.boxes import as_boxes
from evaluator.grouping.roles import assign_roles
from tests.support import photo

LAYOUTS = [("train", "val", "test"), ("train", "test"), ("train", "val"), (None,)]


def survey(splits, seed=0):
    rng = np.random.default_rng(seed)
    return [
        photo(f"{split}-{group}-{index}", group=f"{split}{group}", split=split, surface="ab"[group // 20])
        for split in splits
        for group in range(40)
        for index in range(rng.integers(1, 5))
    ]


@pytest.mark.parametrize("splits", LAYOUTS)
@pytest.mark.parametrize("seed", range(5))
def test_every_photo_has_one_role_and_no_group_has_two(splits, seed):
    photos = survey(splits, seed)
    roles = assign_roles(photos, seed)
    parts = roles.train, roles.mined, roles.sealed
    assert sorted(each.id for part in parts for each in part) == sorted(each.id for each in photos)
    assert sum(len({each.group for each in part}) for part in parts) == 40 * len(splits)
    assert {each.split for each in roles.train} == {splits[0]}
    assert {each.split for each in roles.sealed} == {splits[-1]}
    if len(splits) < 3:
        mined, sealed = (Counter({each.group: each.surface for each in part}.values()) for part in parts[1:])
        assert all(abs(mined[surface] - sealed[surface]) <= 5 for surface in "ab")


@pytest.mark.parametrize("splits", LAYOUTS)
def test_labels_move_no_photo(splits):
    photos = survey(splits)
    relabelled = [replace(each, boxes=as_boxes([(0, 0, 9, 9)] * (i % 3))) for i, each in enumerate(photos)]
    assert assign_roles(relabelled).ids() == assign_roles(photos).ids()


@pytest.mark.parametrize("splits", LAYOUTS)
@pytest.mark.parametrize("seed", range(5))
def test_a_photo_keeps_its_role_when_others_are_added_or_tagged(splits, seed):
    photos = survey(splits, seed)
    fewer = [replace(each, surface="c") for each in photos if int(each.id.split("-")[1]) % 4]
    before, after = assign_roles(fewer, seed).ids(), assign_roles(photos, seed).ids()
    assert all(set(before[role]) <= set(after[role]) for role in ("train", "mined", "sealed"))


@pytest.mark.parametrize("seed", range(10))
def test_a_run_of_numbered_photos_is_dealt_evenly(seed):
    photos = [photo(f"DJI_{1000 * seed + index:04d}", surface="abcd"[index // 30]) for index in range(120)]
    roles = assign_roles(photos, seed)
    for part, share in ((roles.train, 18), (roles.mined, 6), (roles.sealed, 6)):
        assert all(abs(count - share) <= 2 for count in Counter(each.surface for each in part).values())
        assert len({each.surface for each in part}) == 4


@pytest.mark.parametrize("seed", range(10))
def test_three_groups_fill_three_roles(seed):
    roles = assign_roles([photo(name) for name in ("north", "south", "east")], seed)
    assert [len(roles.train), len(roles.mined), len(roles.sealed)] == [1, 1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_one_huge_site_is_trained_on_and_the_rest_is_held_out(seed):
    site = [photo(f"s{index}", group="town") for index in range(8500)]
    roles = assign_roles(site + [photo(f"p{index}") for index in range(1500)], seed)
    assert set(site) <= set(roles.train)
    assert min(len(roles.mined), len(roles.sealed)) >= 2000 / 3


def test_a_group_that_spans_splits_or_stored_roles_takes_the_least_guarded():
    photos = [
        photo("a", split="train", group="wall"),
        photo("b", split="test", group="wall"),
        photo("c", split="val"),
        photo("d", split="test", group="pier"),
        photo("new", group="pier"),
        photo("e", role="sealed", group="arch"),
        photo("f", role="mined", group="arch"),
    ]
    assert assign_roles(photos).ids() == {
        "train": ["a", "b"],
        "mined": ["c", "e", "f"],
        "sealed": ["d", "new"],
        "moved": ["b", "e"],
        "rebalanced": [],
    }


def test_each_source_goes_by_its_own_splits():
    three = survey(("train", "val", "test"))
    two = [
        replace(each, id=f"x{each.id}", group=f"x{each.group}", source=1)
        for each in survey(("train", "test"))
    ]
    roles = assign_roles(three + two)
    assert {(each.source, each.split) for each in roles.mined} == {(0, "val"), (1, "test")}


@pytest.mark.parametrize("splits", LAYOUTS)
def test_without_a_seal_one_split_is_both_mined_and_reported(splits):
    photos = survey(splits)
    roles = assign_roles(photos, seal=False)
    assert roles.mined == roles.sealed
    assert {each.split for each in roles.mined} == {splits[-1]}
    assert len(roles.train) + len(roles.mined) == len(photos)
