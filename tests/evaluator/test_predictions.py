import json
from dataclasses import replace
from pathlib import Path

import pytest

from evaluator.errors import DataError
from evaluator.predictions import predictions_json, read_predictions
from tests.support import detections, photo


def test_files_hold_coco_boxes_and_read_back(tmp_path):
    path = tmp_path / "found.json"
    path.write_bytes(predictions_json({"a": detections((1, 2, 11, 22.5, 0.25))}))
    assert path.read_text() == '[{"image_id":"a","category_id":1,"bbox":[1.0,2.0,10.0,20.5],"score":0.25}]'
    assert read_predictions(path, [photo("a")])["a"].boxes.tolist() == [[1, 2, 11, 22.5]]


def test_a_stem_may_end_like_a_picture(tmp_path):
    assert list(read_predictions(results(tmp_path, ("a.png", 1)), [photo("a.png"), photo("a")])) == ["a.png"]


def test_a_numeric_id_finds_its_zero_padded_stem(tmp_path):
    (path := tmp_path / "found.json").write_text('[{"image_id": 7, "bbox": [0, 0, 1, 1], "score": 1}]')
    assert list(read_predictions(path, [photo("007")])) == ["007"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"image_id": "b", "bbox": [0, 0, 1, 1], "score": 1}]', "'b' is not the stem"),
        ('[{"image_id": "a", "bbox": [0, 0, -1, 1], "score": 1}]', "bbox"),
        ('[{"image_id": "a", "bbox": [0, 0, 1, 1], "score": NaN}]', "malformed"),
        ('[{"image_id": "a", "bbox": [0, 0, 1, 1], "score": "nan"}]', "score"),
        ("[", "truncated"),
    ],
)
def test_bad_predictions_are_refused(tmp_path, text, cause):
    (path := tmp_path / "found.json").write_text(text)
    with pytest.raises(DataError, match=f"found.json.*{cause}"):
        read_predictions(path, [photo("a")])


def results(tmp_path, *pairs):
    rows = [{"image_id": name, "category_id": kind, "bbox": [0, 0, 1, 1], "score": 1} for name, kind in pairs]
    (path := tmp_path / "found.json").write_text(json.dumps(rows))
    return path


def test_numbers_are_coco_ids_and_text_is_names_where_both_fit(tmp_path):
    photos = [photo("1", coco_id=2), photo("2", coco_id=1)]
    assert list(read_predictions(results(tmp_path, (1, 1)), photos)) == ["2"]
    assert list(read_predictions(results(tmp_path, ("1", 1)), photos)) == ["1"]


def test_an_id_that_two_splits_share_means_the_scored_one(tmp_path):
    scored, others = [photo("a", coco_id=0)], [photo("b", coco_id=0), photo("c", coco_id=1)]
    assert list(read_predictions(results(tmp_path, (0, 1), (1, 1)), scored, others)) == ["a"]


def test_namesakes_need_their_folder(tmp_path):
    photos = [replace(photo(f"{site}/1"), path=Path(f"/data/{site}/1.jpg")) for site in "ab"]
    assert list(read_predictions(results(tmp_path, ("b/1", 1)), photos)) == ["b/1"]
    with pytest.raises(DataError, match="fits 2 photos; write it as 'a/1'"):
        read_predictions(results(tmp_path, ("1", 1)), photos)


def test_of_several_categories_the_cracks_must_be_known(tmp_path):
    path = results(tmp_path, ("a", 1), ("a", 2), ("a", 2))
    assert len(read_predictions(path, [photo("a")], cracks=[2])["a"].scores) == 2
    with pytest.raises(DataError, match="--category"):
        read_predictions(path, [photo("a")])
