from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from evaluator.boxes import to_xywh
from evaluator.mining import bootstrap
from evaluator.mining.bootstrap import Bootstrap
from evaluator.mining.evaluation import evaluate
from evaluator.mining.matching import match
from evaluator.mining.plots import save_pr_curves
from tests.support import compare, detections, photo


def random_case(seed, most_detections=8):
    """Whole-pixel boxes, near misses, tied scores, and photos without boxes or predictions."""
    rng = np.random.default_rng(seed)

    def boxes(count):
        corner = rng.integers(3, 50, (count, 2))
        return np.hstack([corner, corner + rng.integers(8, 45, (count, 2))])

    photos, predictions = [], {}
    for index in range(10):
        truth = boxes(rng.integers(index < 2, 4))
        photos.append(photo(f"p{index}", truth, surface="ab"[index % 2], structure="xyz"[index % 3]))
        found = np.vstack([truth + rng.integers(-3, 4, truth.shape), boxes(rng.integers(most_detections))])
        if index < 2 or rng.random() < 0.8:
            predictions[f"p{index}"] = detections(*np.c_[found, rng.integers(1, 9, len(found)) / 10])
    return photos, predictions


def plain_coco(photos, predictions):
    truth, annotations, results = COCO(), [], []
    for index, each in enumerate(photos):
        for box in to_xywh(each.boxes).tolist():
            fields = {"image_id": index, "category_id": 1, "iscrowd": 0, "area": box[2] * box[3]}
            annotations.append({"id": len(annotations) + 1, "bbox": box, **fields})
        found = predictions.get(each.id, detections())
        for box, score in zip(to_xywh(found.boxes).tolist(), found.scores, strict=True):
            results.append({"image_id": index, "category_id": 1, "bbox": box, "score": score})
    images = [{"id": index} for index in range(len(photos))]
    truth.dataset = {"images": images, "categories": [{"id": 1}], "annotations": annotations}
    truth.createIndex()
    scorer = COCOeval(truth, truth.loadRes(results), "bbox")
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    return scorer.stats[1], scorer.stats[0]


def raster_many_to_many(photos, predictions):
    def half_covered(box, others):
        canvas = np.zeros((100, 100), bool)
        for a, b, c, d in others.astype(int):
            canvas[b:d, a:c] = True
        a, b, c, d = box.astype(int)
        return canvas[b:d, a:c].mean() >= 0.5

    points = []
    for threshold in {score for each in predictions.values() for score in each.scores}:
        right, found = [], []
        for each in photos:
            own = predictions.get(each.id, detections())
            kept = own.boxes[own.scores >= threshold]
            right += [half_covered(box, each.boxes) for box in kept]
            found += [half_covered(box, kept) for box in each.boxes]
        points.append((np.mean(found), np.mean(right)))
    return np.mean([max((p for r, p in points if r >= level), default=0) for level in np.linspace(0, 1, 101)])


@pytest.mark.parametrize("seed", range(20))
def test_ap_agrees_with_pycocotools_overall_and_by_slice(seed):
    photos, predictions = random_case(seed, 130 if seed < 3 else 8)
    result = evaluate(match(photos, predictions), draws=0)
    assert (result.ap50, result.ap50_95) == pytest.approx(plain_coco(photos, predictions), abs=1e-9)
    assert len(result.by("surface")) == 2
    for score in result.by("surface"):
        own = [each for each in photos if each.surface == score.surface]
        assert (score.ap50, score.ap50_95) == pytest.approx(plain_coco(own, predictions), abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_many_to_many_agrees_with_counting_pixels(seed):
    photos, predictions = random_case(seed)
    result = evaluate(match(photos, predictions), draws=0)
    assert result.m2m_ap == pytest.approx(raster_many_to_many(photos, predictions), abs=1e-9)
    for score in result.by("surface"):
        own = [each for each in photos if each.surface == score.surface]
        found = {each.id: predictions[each.id] for each in own if each.id in predictions}
        assert score.m2m_ap == pytest.approx(raster_many_to_many(own, found), abs=1e-9)


def test_a_crack_found_in_pieces_counts_for_many_to_many_only():
    pieces = detections((0, 0, 30, 10, 0.9), (30, 0, 60, 10, 0.8), (60, 0, 90, 10, 0.7))
    result = evaluate(match([photo("a", [(0, 0, 90, 10)])], {"a": pieces}))
    assert (result.ap50, result.m2m_ap) == (0, 1)


def test_perfect_empty_and_boxless_cases():
    photos = [photo("a", [(5, 5, 40, 40)], surface="x"), photo("b", surface="y")]
    perfect = evaluate(match(photos, {"a": detections((5, 5, 40, 40, 0.9))}))
    assert (perfect.ap50, perfect.ap50_95, perfect.m2m_ap) == (1, 1, 1)
    nothing = evaluate(match(photos, {}))
    assert (nothing.ap50, nothing.m2m_ap, nothing.errors["miss"]) == (0, 0, 1)
    assert {each.surface: each.ap50 for each in nothing.by("surface")} == {"x": 0, "y": None}
    assert evaluate(match(photos[1:], {})).ap50 is None


def test_boxes_that_tie_in_overlap_or_sit_on_a_threshold_match_as_in_pycocotools():
    rng = np.random.default_rng(0)

    def boxes(count):  # on a coarse grid, so that equal and round IoUs abound
        corner = rng.integers(0, 3, (count, 2)) * 10
        return np.hstack([corner, corner + rng.integers(2, 6, (count, 2)) * 10]) * 0.7

    photos = [photo(f"p{index:02d}", boxes(rng.integers(6))) for index in range(60)]
    found = {each.id: detections(*np.c_[boxes(8), rng.integers(1, 4, 8) / 4]) for each in photos}
    result = evaluate(match(photos, found), draws=0)
    assert (result.ap50, result.ap50_95) == pytest.approx(plain_coco(photos, found), abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_each_interval_is_that_of_scoring_resampled_groups_one_by_one(seed):
    photos, predictions = random_case(seed)
    photos += [replace(each, id=f"q{each.id}", boxes=each.boxes[:0]) for each in photos[:6]]
    predictions |= {f"q{name}": found for name, found in predictions.items()}
    predictions = {  # untied, for the copies of a tied prediction would not follow one another
        name: detections(
            *np.c_[found.boxes, found.scores + np.random.default_rng(index).random(len(found.scores)) / 20]
        )
        for index, (name, found) in enumerate(predictions.items())
    }
    result, by_id = evaluate(match(photos, predictions), draws=40), sorted(photos, key=lambda each: each.id)
    draws = []
    for copies in Bootstrap(len(photos), 40).drawn.copies.T[1:].astype(int):
        drawn = [each for each, count in zip(by_id, copies, strict=True) for _ in range(count)]
        draws.append(evaluate(match(drawn, predictions), result.confidence, draws=0))
    assert len(result.intervals) == 15
    for name, interval in result.intervals.items():
        values = [each.errors[name] if name in each.errors else getattr(each, name) for each in draws]
        expected = np.percentile([each for each in values if each is not None], [2.5, 97.5])
        assert interval == pytest.approx(expected, abs=1e-6), name


def test_thinning_the_thresholds_of_the_draws_leaves_the_interval(monkeypatch):
    rng = np.random.default_rng(0)
    photos = [photo(str(index), [(10, 10, 50, 50)]) for index in range(900)]
    found = {
        each.id: detections((10, 10, 50, 50, rng.random()), (60, 60, 90, 90, rng.random() ** 2))
        for each in photos
    }
    thinned = evaluate(match(photos, found), draws=200).intervals
    monkeypatch.setattr(bootstrap, "_DRAWN_THRESHOLDS", None)
    for name, interval in evaluate(match(photos, found), draws=200).intervals.items():
        assert thinned[name] == pytest.approx(interval, abs=0.005), name


def test_the_interval_of_a_gain_is_drawn_over_groups():
    box = (5, 5, 40, 40)

    def gain(group_size):
        photos = [photo(str(index), [box], group=f"g{index // group_size}") for index in range(60)]
        half = {str(index): detections((*box, 0.9)) for index in range(30)}
        return compare(match(photos, half), match(photos, {}))

    assert gain(1).ap50 == pytest.approx(51 / 101)
    assert gain(1).interval == pytest.approx((0.375, 0.63), abs=0.03)  # a binomial's, for 60 photos
    assert np.ptp(gain(10).interval) > 2 * np.ptp(gain(1).interval)
    assert gain(15).interval is None
    same = match(*random_case(0))
    assert compare(same, same).interval == (0, 0)


def test_a_slice_is_seldom_worse_by_luck_and_always_when_it_is_lost():
    box, far = (5, 5, 40, 40), (60, 60, 90, 90)
    photos = [photo(str(index), [box], surface=f"surface {index % 12}") for index in range(144)]

    def detector(seed, lost=None):
        hits, scores = np.random.default_rng(seed).random((2, len(photos)))
        found = {
            each.id: detections((*(box if hit < 0.8 and each.surface != lost else far), score))
            for each, hit, score in zip(photos, hits, scores, strict=True)
        }
        return match(photos, found)

    equals = [compare(detector(seed), detector(100 + seed)) for seed in range(30)]
    assert sum(any(each.is_clearly_worse for each in gain.slices) for gain in equals) >= 8
    assert sum(bool(gain.worse_slices) for gain in equals) <= 4
    for seed in range(3):
        assert "surface 3" in compare(detector(seed, "surface 3"), detector(100 + seed)).worse_slices


def test_tags_are_plotted_as_text(tmp_path):
    result = evaluate(match([photo("a", [(5, 5, 40, 40)], surface=r"$\frac{$")], {}))
    save_pr_curves(result, r"$\nonsense$", tmp_path / "curves.png")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
