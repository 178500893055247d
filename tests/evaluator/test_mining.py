import csv
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from evaluator.mining.evaluation import evaluate, evaluate_tally
from evaluator.mining.gallery import write_gallery
from evaluator.mining.matching import match
from evaluator.mining.tally import Tally
from evaluator.scale import Scale
from evaluator.traits import TRAITS, measure
from tests.evaluator.test_metrics import plain_coco, random_case
from tests.support import compare, detections, photo, read, write_idea

BOX, FAR = (10, 10, 50, 50), (60, 60, 90, 90)


def errors(truth, *found):
    result = evaluate(match([photo("a", truth)], {"a": detections(*found)}), confidence=0.5)
    return {kind: count for kind, count in result.errors.items() if count}


@pytest.mark.parametrize(("alarm", "expected"), [(0.59, 0.595), (0.1, 0.588), (None, 0.588)])
def test_the_confidence_leaves_room_for_rounding_on_both_sides(alarm, expected):
    found = detections((*BOX, 0.6), *([(*FAR, alarm)] if alarm else []))
    assert Tally(match([photo("a", [BOX])], {"a": found})).confidence == pytest.approx(expected)


def test_each_error_has_one_kind():
    assert errors([BOX], (*BOX, 0.9)) == {}
    assert errors([BOX], (*BOX, 0.4)) == {"miss": 1}
    assert errors([BOX], (30, 20, 70, 60, 0.9)) == {"poor_fit": 1}
    assert errors([BOX], (10, 10, 25, 50, 0.9), (30, 10, 45, 50, 0.8)) == {"split": 1}
    assert errors([BOX], (10, 10, 25, 50, 0.9), (11, 10, 26, 50, 0.8)) == {"poor_fit": 1}
    assert errors([BOX, FAR], (10, 10, 90, 90, 0.9)) == {"merged": 2}
    assert errors([BOX], (*BOX, 0.9), (12, 12, 50, 50, 0.8)) == {"duplicate": 1}
    assert errors([BOX], (*FAR, 0.9)) == {"miss": 1, "false_alarm": 1}


@pytest.mark.parametrize("seed", range(10))
def test_what_a_slice_would_recover_is_what_pycocotools_gives_once_it_is_mended(seed):
    photos, predictions = random_case(seed)
    matches = match(photos, predictions)
    result = evaluate(matches, draws=0)
    for score in result.by("surface"):
        mended = dict(predictions)
        for each in (each for each in matches if each.photo.surface == score.surface):
            lost, found = each.found_at < result.confidence, each.detections
            gone = np.where(found.scores >= result.confidence, ~each.right, each.right)
            rows = np.c_[found.boxes, found.scores][~gone].tolist()
            mended[each.photo.id] = detections(*rows, *((*box, 2) for box in each.photo.boxes[lost]))
        assert score.recoverable_ap50 == pytest.approx(plain_coco(photos, mended)[0] - result.ap50, abs=1e-9)
    lost = sum(result.errors[kind] for kind in ("miss", "poor_fit", "split", "merged"))
    assert lost == pytest.approx(result.boxes * (1 - result.recall))


def test_slices_rank_by_what_they_would_recover_and_small_ones_last_and_shrunk():
    sizes = {"plaster": (40, 40), "masonry": (40, 25), "concrete": (8, 0), "asphalt": (30, 0)}
    photos, predictions = [], {}
    for surface, (count, found) in sizes.items():
        group = "one road" if surface == "asphalt" else None
        photos += [photo(f"{surface}{index}", [BOX], surface=surface, group=group) for index in range(count)]
        predictions |= {f"{surface}{index}": detections((*BOX, 0.9)) for index in range(found)}
    result = evaluate(match(photos, predictions))
    masonry, _, plaster, asphalt = slices = result.by("surface")
    assert [each.name for each in slices] == ["masonry", "concrete", "plaster", "asphalt"]
    assert (plaster.recoverable_ap50, masonry.recoverable_ap50) == pytest.approx((0, 15 / 118), abs=0.01)
    assert (asphalt.intervals, asphalt.can_steer, asphalt.ap50) == ({}, False, 0)
    assert asphalt.shrunk_ap50 == pytest.approx(result.ap50 * 5 / 6)
    worse = {
        each.name: each.is_clearly_worse
        for each in compare(
            match(photos, {}), match(photos, {each.id: detections((*BOX, 1)) for each in photos})
        ).slices
    }
    assert (worse["concrete"], worse["asphalt"]) == (True, False)


def test_per_box_tags_on_a_dataset_shaped_like_idea(tmp_path):
    photos, alarm = read(write_idea(tmp_path)).photos, (5, 60, 25, 78, 0.95)
    columns = {each.id: detections((*each.boxes[0], 0.9)) for each in photos[:12]}

    def surfaces(predictions):
        return {each.name: each for each in evaluate(match(photos, predictions), 0.5).by("surface")}

    scores = surfaces(columns | {each.id: detections(alarm) for each in photos[12:18]})
    assert {name: (each.images, each.boxes, each.ap50) for name, each in scores.items()} == {
        "concrete": (12, 12, 1),
        "masonry": (12, 12, 0),
        "unknown": (12, 0, None),
    }
    assert [scores[name].errors["false_alarm"] for name in ("concrete", "masonry", "unknown")] == [0, 0, 6]
    assert scores["unknown"].false_alarms_per_undamaged_photo == 0.5
    assert scores["unknown"].recoverable_ap50 > 0.1
    # A hit on the column is no false alarm for the infill; one on bare wall counts for both.
    both = {each.id: detections((*each.boxes[0], 0.9), (*each.boxes[1], 0.6)) for each in photos[:12]}
    assert surfaces(both)["masonry"].ap50 == 1
    scores = surfaces(both | {photos[0].id: detections(alarm)})
    assert [scores[name].errors["false_alarm"] for name in ("concrete", "masonry", "unknown")] == [1, 1, 0]


def test_screening_goes_by_whole_photos():
    photos = [photo(f"c{index}", [BOX]) for index in range(20)] + [photo(f"u{index}") for index in range(20)]
    found = {f"c{index}": detections((*FAR, 0.9 - index / 30)) for index in range(19)}
    found |= {
        "u0": detections((*BOX, 0.8), (*FAR, 0.7)),
        "u1": detections((*BOX, 0.4)),
        "u2": detections((*BOX, 0.1)),
    }
    result = evaluate(match(photos, found), confidence=0.49)
    assert (result.photo_recall, result.false_alarms_per_undamaged_photo) == (13 / 20, 2 / 20)
    assert result.review_share == (19 + 2) / 40
    del found["c0"]
    assert evaluate(match(photos, found)).review_share == 1


def with_traits(seed, missed, count=120):
    rng, photos, found = np.random.default_rng(seed), [], {}
    for index in range(count):
        traits = rng.uniform(1, 9, (1, len(TRAITS)))
        photos.append(photo(str(index), [BOX], surface="brick", traits=traits))
        if rng.random() > missed(dict(zip(TRAITS, traits[0], strict=True))):
            found[str(index)] = detections((*BOX, 0.9))
    return evaluate(match(photos, found), draws=200).by("surface")[0].finding


def test_what_missed_cracks_have_in_common_is_told_in_words_and_numbers():
    finding = with_traits(0, lambda own: 0.9 if own["width_px"] < 5 and own["slant_deg"] < 5 else 0.1, 300)
    assert re.fullmatch(r"thin cracks along joints, recall 0\.[01]\d against 0\.[89]\d", finding.sentence)
    assert {each.trait: round(each.limit) for each in finding.conditions} == {"width_px": 5, "slant_deg": 5}
    assert finding.intervals["recall"][1] < finding.intervals["other_recall"][0]
    assert with_traits(0, lambda own: 0.9 if own["light"] < 4 else 0.1).words == "cracks in the dark"
    assert TRAITS["angle_deg"].words(True, 20) == "flat-lying {}"
    assert TRAITS["angle_deg"].words(True, 72) == "{} that are not steep"


def test_chance_is_seldom_told_as_a_finding():
    assert sum(with_traits(seed, lambda own: 0.5) is not None for seed in range(30)) <= 3


@pytest.mark.parametrize("seed", range(10))
def test_traits_follow_the_crack_that_was_drawn(seed):
    rng = np.random.default_rng(seed)
    width, angle, light, contrast = (
        rng.integers(4, 14),
        rng.uniform(10, 80),
        rng.uniform(0.4, 0.9),
        rng.uniform(0.3, 0.8),
    )
    picture, end = (
        Image.new("L", (400, 400), round(255 * light)),
        50 + 300 * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))]),
    )
    ImageDraw.Draw(picture).line((50, 50, *end), round(255 * light * (1 - contrast)), int(width))
    grainy = Image.fromarray(np.uint8(np.asarray(picture) + rng.normal(0, 2, (400, 400))))
    labelled = replace(photo("a", [(100, 100, *2 * end)]), width=800, height=800)
    own = dict(zip(TRAITS, measure(labelled, grainy, Scale(200))[0], strict=True))
    assert own["width_px"] == pytest.approx(width / 2, rel=0.25)
    assert (own["length_px"], own["angle_deg"]) == pytest.approx((150, angle))
    assert (own["light"], own["contrast"]) == pytest.approx((light, contrast), abs=0.1)


def test_every_figure_leads_to_its_pictures(tmp_path):
    photos = [replace(each, structure="<b>=1+1") for each in read(write_idea(tmp_path / "data")).photos]
    found = {each.id: detections((*each.boxes[0], 0.9)) for each in photos[:10]}
    tally = Tally(match(photos, found | {photos[20].id: detections((60, 40, 90, 70, 0.95))}))
    result, out = evaluate_tally(tally), tmp_path / "out"
    write_gallery(tally, result, out, "<i>")
    assert [(each.image, each.bbox) for each in result.possibly_missing_labels] == [
        ("IMG_020", (60, 40, 30, 30))
    ]
    page = (out / "index.html").read_text()
    assert set(re.findall(r'href="(.*?)"', page)) == {path.name for path in out.iterdir()} - {"index.html"}
    assert {"miss.jpg", "overlooked.jpg", "undamaged.jpg", "possibly_missing_labels.jpg", "slice_01.jpg"} < {
        path.name for path in out.iterdir()
    }
    assert "<b>" not in page
    assert "<i>" not in page
    with (out / "errors.csv").open(encoding="utf-8-sig") as stream:
        assert sorted(row["error"] for row in csv.DictReader(stream)) == ["false_alarm"] + ["miss"] * 14
    red, green, blue = np.moveaxis(np.asarray(Image.open(out / "undamaged.jpg"), int)[48:262, 2:258], -1, 0)
    rows, columns = np.nonzero((red > 215) & (green > 215) & (blue < 100))
    assert np.allclose(
        [columns.min(), rows.min(), columns.max(), rows.max()],
        np.multiply([60, 40, 90, 70], 256 / 96),
        atol=2,
    )
