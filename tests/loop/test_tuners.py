from collections import Counter
from itertools import product

import numpy as np
import pytest

from evaluator.mining.evaluation import evaluate
from evaluator.mining.matching import match
from evaluator.traits import TRAITS
from generator.batch import render_batch
from generator.errors import RequestError
from generator.parameters import built_in_distributions, shares
from generator.request import Request
from generator.scenes.files import BUILT_IN, load_scenes
from loop.config import SearchConfig
from loop.config_layers import build_config
from loop.records import Answer, Limit, Mix, Trial
from loop.run_folder import RunFolder
from loop.trials import probe
from loop.tuners.choice import TUNERS
from loop.tuners.contract import Round
from loop.tuners.weights import reweighted
from loop.workshop import Workshop
from tests.support import batch_rows, detections, evaluation_with, photo

START = built_in_distributions()


def mix_of(distributions=START):
    scenes = {surface: {"building": 1, "bridge": 1} for surface in distributions}
    return Mix(distributions=distributions, scene_weights=scenes, undamaged_share=0.12, real_share=0.5)


def tune_mix(
    name,
    failures,
    measure=lambda mix, surface: 0.5,
    mix=None,
    trials=1,
    earlier=None,
    gains=(),
    seed=0,
    consult=None,
):
    """The round's trials are added to `earlier`."""
    measured = []

    def probe(mixes, duel):
        new = [
            Trial(mix=each, duel=duel, ap50={s: measure(each, s) for s in START}) for each in mixes.values()
        ]
        measured.extend(new)
        return new

    search, mix = SearchConfig(trials=trials), mix or mix_of()
    tuned = TUNERS[name](
        Round(1, failures, mix, mix_of(), list(earlier or ()), lambda: gains, probe, 2, consult, search, seed)
    )
    assert sum(not each.duel for each in measured) == (0 if name == "none" else trials)
    if earlier is not None:
        earlier.append(measured)
    return tuned


def tune(name, failures, measure=lambda distribution: 0.5, distributions=START, trials=1):
    return tune_mix(
        name,
        failures,
        lambda mix, surface: measure(mix.distributions[surface]),
        mix_of(distributions),
        trials,
    ).distributions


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


def test_the_first_trial_follows_what_the_missed_cracks_have_in_common():
    box, rng, photos, found = (10, 10, 50, 50), np.random.default_rng(0), [], {}
    for index in range(80):
        traits = np.ones((1, len(TRAITS)))
        traits[0, 0] = width = rng.uniform(1, 9)
        photos.append(photo(f"m{index}", [box], surface="brick", traits=traits))
        found |= {f"m{index}": detections((*box, 0.9))} if width > 4 else {}
    tried = []
    tune("optuna", evaluate(match(photos, found)), lambda each: tried.append(each) or 0.5)
    first = dict(zip(START, tried, strict=False))
    assert 0.4 < first["masonry"].thickness_mm[1] / START["masonry"].thickness_mm[1] < 0.7
    assert first["masonry"].depth_mm == START["masonry"].depth_mm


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
    assert all((tuned[name].thickness_mm[1] / START[name].thickness_mm[1]) ** sign > 1.3 for name in START)
    assert search() == tuned


def test_each_surface_has_its_own_search_and_its_own_scenes():
    def measure(mix, surface):
        scenes = mix.scene_weights[surface]
        return (scenes["bridge"] / scenes["building"]) ** {"concrete": 1, "masonry": -1}.get(surface, 0)

    tuned = tune_mix("optuna", evaluation_with(unknown=10), measure, trials=16)
    assert measure(tuned, "concrete") > 1.3
    assert measure(tuned, "masonry") > 1.3
    assert (tuned.distributions["plaster"], tuned.scene_weights["plaster"]) == (
        START["plaster"],
        mix_of().scene_weights["plaster"],
    )


def test_later_rounds_use_the_earlier_trials_and_stay_within_reach_of_the_first_ranges():
    def thick(mix, surface):
        return sum(mix.distributions[surface].thickness_mm) / sum(START[surface].thickness_mm)

    failures, earlier = evaluation_with(unknown=10), []
    tune_mix("optuna", failures, thick, trials=20, earlier=earlier)
    with_memory = tune_mix("optuna", failures, thick, earlier=list(earlier), seed=1)
    assert all(thick(with_memory, surface) > 1.2 for surface in START)
    far = mix_of({surface: each.scaled({"thickness_mm": 3}) for surface, each in START.items()})
    tune_mix("optuna", failures, thick, far, trials=12, earlier=(tried := []))
    assert 3.5 < max(thick(each.mix, surface) for each in tried[0] for surface in START) < 4.01


@pytest.mark.parametrize("lost", [1, 2, 3, None])
def test_a_lucky_trial_that_loses_one_duel_moves_nothing_and_ends_the_duels(lost):
    duels = [score for duel in (1, 2, 3) for score in (0.5, 0.4 if duel == lost else 0.6)]
    scores, tried = {surface: iter([0.1, 0.9, *duels]) for surface in START}, []
    tuned = tune_mix(
        "optuna",
        evaluation_with(unknown=10),
        lambda _, surface: next(scores[surface]),
        trials=2,
        earlier=tried,
    )
    assert (tuned.distributions == START) == bool(lost)
    assert tried[0][-1].duel == (lost or 3)


def test_rivals_share_their_random_draws_and_each_duel_has_new_ones(tmp_path):
    calls = []

    class Unflyable(Workshop):
        def render_mixes(self, mixes, count, seed, title):
            calls.append((len(mixes), seed))
            raise RequestError("no flight")

    config, folder = build_config(preset="cpu", options={"data": "x"}), RunFolder(tmp_path)
    shop = Unflyable(config, folder, *[None] * 5)
    for index, duel in product((1, 2), range(4)):
        trials = probe(shop, folder.iteration(0), index, {2 * duel: mix_of(), 2 * duel + 1: mix_of()}, duel)
        assert [(each.duel, set(each.ap50.values())) for each in trials] == [(duel, {0})] * 2
    assert [rivals for rivals, _ in set(calls)] == [2] * 8


def test_noise_alone_seldom_moves_a_surface():
    rng, failures = np.random.default_rng(0), evaluation_with(unknown=10)
    rounds = [tune("optuna", failures, lambda _: rng.random(), trials=2) for _ in range(40)]
    assert 0.05 < np.mean([each[surface] != START[surface] for each in rounds for surface in START]) < 0.2


def test_the_real_share_follows_the_full_trainings_within_its_spread():
    gains = [(share, -abs(share - 0.62)) for share in np.linspace(0.35, 0.65, 20).tolist()]
    chosen = [
        tune_mix("optuna", evaluation_with(unknown=10), gains=gains, seed=seed).real_share
        for seed in range(5)
    ]
    assert 0.57 < np.median(chosen) <= max(chosen) <= 0.65
    assert tune_mix("none", evaluation_with(unknown=10), gains=gains).real_share == 0.5


def test_false_alarms_bring_undamaged_frames_and_look_alikes():
    box, photos = (
        (10, 10, 30, 30),
        [photo(f"p{index}", [(10, 10, 30, 30)], surface="plaster") for index in range(40)],
    )
    found = {each.id: detections((50, 50, 70, 70, 0.95), (*box, 0.9)) for each in photos}
    earlier = []
    tuned = tune_mix("optuna", evaluate(match(photos, found)), earlier=earlier)
    assert (
        tuned.undamaged_share > 0.2 > 0.12 > tune_mix("optuna", evaluation_with(plaster=10)).undamaged_share
    )
    assert earlier[0][0].mix.distributions["plaster"].clutter == (0.2, 0.4)
    assert earlier[0][0].mix.distributions["masonry"].clutter != (0.2, 0.4)


def test_optuna_respects_pins_and_bounds_in_every_trial():
    limits = {
        "thickness_mm": Limit(low=3, high=9, pinned=True),
        "depth_mm": Limit(low=12, high=55, pinned=False),
        "weight": Limit(low=0.5, high=0.5, pinned=True),
    }
    mix, tried = mix_of().model_copy(update={"limits": {"masonry": limits}}).held(), []

    def larger(mix, surface):
        return sum(mix.distributions[surface].thickness_mm + mix.distributions[surface].depth_mm)

    tuned = tune_mix("optuna", evaluation_with(masonry=0, plaster=40), larger, mix, trials=16, earlier=tried)
    for each in (tuned, *(trial.mix for trial in tried[0])):
        masonry = each.distributions["masonry"]
        assert (masonry.thickness_mm, masonry.weight) == ((3, 9), 0.5)
        assert 12 <= masonry.depth_mm[0] <= masonry.depth_mm[1] <= 55
    assert tuned.distributions["masonry"].depth_mm[1] == 55
    assert tuned.distributions["asphalt"].depth_mm[1] > 55


def test_an_engineers_orders_outlast_a_dropped_batch():
    off = {"weight": Limit(low=0, high=0, pinned=True)}
    dropped = mix_of().model_copy(update={"limits": {"asphalt": off}, "groups_off": ("shear",)}).held()
    again = mix_of().under(dropped)
    assert (again.distributions["asphalt"].weight, again.groups_off) == (0, ("shear",))
    only_asphalt = mix_of({name: each.changed({"weight": name == "asphalt"}) for name, each in START.items()})
    assert only_asphalt.under(dropped) == dropped


def test_a_round_that_is_handed_to_optuna_starts_from_the_engineers_own_changes():
    def consult(present, proposal):
        own = proposal.distributions | {"masonry": proposal.distributions["masonry"].changed({"depth_mm": 7})}
        return Answer(action="round", mix=proposal.model_copy(update={"distributions": own}), by="me")

    failures = evaluation_with(masonry=0, plaster=40)
    tuned, alone = tune_mix("manual", failures, consult=consult), tune_mix("optuna", failures)
    assert (tuned.tuner, tuned.by, tuned.distributions["masonry"].depth_mm) == ("optuna", "me", (7, 7))
    assert shares(tuned.distributions) == shares(alone.distributions)
