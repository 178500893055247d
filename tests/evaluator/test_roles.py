from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from evaluator.boxes import as_boxes
from evaluator.roles import assign_roles
from tests.support import photo

LAYOUTS = [("train", "val", "test"), ("train", "test"), ("train", "val"), (None,)]


def survey(splits, seed=0):
    rng = np.random.default_rng(seed)
    return [
        photo(f"{split}-{group}-{index}", group=f"{split}{group}", split=split, surface="ab"[group % 2])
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
        mined, sealed = (Counter(each.surface for each in part) for part in parts[1:])
        assert all(abs(mined[surface] - sealed[surface]) <= 8 for surface in "ab")


@pytest.mark.parametrize("splits", LAYOUTS)
def test_labels_move_no_photo(splits):
    photos = survey(splits)
    relabelled = [replace(each, boxes=as_boxes([(0, 0, 9, 9)] * (i % 3))) for i, each in enumerate(photos)]
    assert assign_roles(relabelled).ids() == assign_roles(photos).ids()


def test_groups_and_copies_that_span_splits_leave_the_sealed_role():
    photos = [
        photo("a", split="train", group="wall", digest="1"),
        photo("b", split="test", group="wall", digest="2"),
        photo("copy of b", split="val", digest="2"),
        photo("c", split="val", digest="3"),
        photo("d", split="test", digest="4"),
    ]
    assert assign_roles(photos).ids() == {
        "train": ["a", "b", "copy of b"],
        "mined": ["c"],
        "sealed": ["d"],
        "moved": ["b", "copy of b"],
    }


@pytest.mark.parametrize("splits", LAYOUTS)
def test_without_a_seal_one_split_is_both_mined_and_reported(splits):
    photos = survey(splits)
    roles = assign_roles(photos, seal=False)
    assert roles.mined == roles.sealed
    assert {each.split for each in roles.mined} == {splits[-1]}
    assert len(roles.train) + len(roles.mined) == len(photos)
