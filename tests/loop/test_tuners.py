from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from evaluator.mining.evaluation import evaluate
from evaluator.mining.matching import match
from evaluator.traits import TRAITS
from generator.batch import render_batch
from generator.parameters import built_in_distributions, shares
from generator.request import Request
from generator.scenes.files import BUILT_IN, load_scenes
from loop.tuners.choice import TUNERS
from loop.tuners.contract import Round
from loop.tuners.manual import edited
from loop.tuners.weights import reweighted
from tests.support import batch_rows, detections, evaluation_with, photo

START = built_in_distributions()


def tune(name, failures, measure=lambda distribution: 0.5, distributions=START, trials=3):
    def probe(number, proposal):
        return {surface: measure(each) for surface, each in proposal.items()}

    return TUNERS[name](Round(1, failures, Path("sheet.png"), distributions, probe, trials, 0, ""))


@pytest.mark.parametrize(
    ("tag", "surface"), [("brick", "masonry"), ("plaster", "plaster"), ("concrete", "concrete")]
)
def test_a_failing_surface_raises_its_share_of_the_next_batch(tmp_path, tag, surface):
    failures = evaluation_with(**{"brick": 36, "plaster": 36, "concrete": 36, "asphalt": 36, tag: 4})
    frames = {}
    for tuner in ("optuna", "none"):
        distributions, scenes = tune(tuner, failures), load_scenes(BUILT_IN, 0)
        request = Request(scenes=scenes, distributions=distributions, count=28, size_px=32, seed=0)
        render_batch(request, tmp_path / tuner, workers=2)
        frames[tuner] = Counter(row["surface"] for row in batch_rows(tmp_path / tuner))
    assert frames["none"][surface] == 8
    assert frames["optuna"][surface] >= 11


@pytest.mark.parametrize("seed", range(20))
def test_the_worst_surface_gains_from_any_weights_and_none_dies_out(seed):
    rng = np.random.default_rng(seed)
    found = dict(zip(START, rng.choice(np.arange(2, 40, 4), 4, replace=False).tolist(), strict=True))
    failures, worst = evaluation_with(**found), min(found, key=found.get)
    current = {name: each.changed({"weight": rng.uniform(0.5, 2)}) for name, each in START.items()}
    assert shares(reweighted(current, failures))[worst] > shares(current)[worst]
    for _ in range(30):
        current = reweighted(current, failures)
    assert min(shares(current).values()) > 0.049


def test_a_slice_of_few_groups_cannot_hijack_the_batch():
    box = 10, 10, 50, 50
    plaster = [photo(f"p{index}", [box], surface="plaster") for index in range(40)]
    found = {each.id: detections((*box, 0.9)) for each in plaster[:30]}

    def share(groups):
        masonry = [
            photo(f"m{index}", [box], surface="masonry", group=f"g{index % groups}") for index in range(10)
        ]
        tuned = shares(reweighted(START, evaluate(match(plaster + masonry, found))))
        return tuned["masonry"] / tuned["plaster"]

    assert share(4) < 2.5
    assert share(10) > 2 * share(4)


def test_the_second_trial_follows_what_the_missed_cracks_have_in_common():
    box, rng, photos, found = (10, 10, 50, 50), np.random.default_rng(0), [], {}
    for index in range(80):
        traits = np.ones((1, len(TRAITS)))
        traits[0, 0] = width = rng.uniform(1, 9)
        photos.append(photo(f"m{index}", [box], surface="brick", traits=traits))
        found |= {f"m{index}": detections((*box, 0.9))} if width > 4 else {}
    tried = []
    tune("optuna", evaluate(match(photos, found)), lambda each: tried.append(each) or 0.5, trials=2)
    second = dict(zip(START, tried[len(START) :], strict=True))
    assert 0.4 < second["masonry"].thickness_mm[1] / START["masonry"].thickness_mm[1] < 0.7
    assert second["masonry"].depth_mm == START["masonry"].depth_mm


def test_the_untuned_control_moves_nothing():
    assert tune("none", evaluation_with(masonry=0, plaster=40)) == START


def test_without_evidence_nothing_moves():
    assert tune("optuna", evaluation_with(unknown=10)) == START


def test_a_surface_that_was_turned_off_stays_off():
    start = START | {"masonry": START["masonry"].changed({"weight": 0})}
    assert shares(tune("optuna", evaluation_with(masonry=0, plaster=30), distributions=start))["masonry"] == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_optuna_follows_its_objective_and_repeats_itself(sign):
    def search():
        return tune(
            "optuna", evaluation_with(plaster=20), lambda each: sign * each.thickness_mm[1], trials=30
        )

    tuned = search()
    assert all((tuned[name].thickness_mm[1] / START[name].thickness_mm[1]) ** sign > 1.5 for name in START)
    assert search() == tuned


@pytest.mark.parametrize("typed", ["0,5 2", "0.5-2", "0,5 to 2 mm", ".5..2", "0.5, 2", "0,5;2,0mm"])
def test_ranges_as_people_type_them(typed):
    assert edited(START, f"Masonry thick {typed}") == START | {
        "masonry": START["masonry"].changed({"thickness_mm": (0.5, 2)})
    }


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("masonry", "give a surface"),
        ("wood weight 1", "plaster, masonry"),
        ("masonry rough 1 2", "roughness_low_mm, roughness_high_mm"),
        ("masonry thickness 2,8", "two numbers"),
        ("masonry thickness 8 2", "smaller value first"),
        ("masonry thickness 2 8 cm", "not one or two numbers mm"),
        ("masonry probability 70", "between 0 and 1"),
        ("all weight 0", "at least one"),
    ],
)
def test_a_mistyped_change_gets_a_reason(typed, reason):
    with pytest.raises(ValueError, match=reason):
        edited(START, typed)
