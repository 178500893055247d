import pytest

from evaluator.errors import DataError
from evaluator.predictions import predictions_json, read_predictions
from tests.support import detections


def test_files_hold_coco_boxes_and_read_back(tmp_path):
    path = tmp_path / "found.json"
    path.write_bytes(predictions_json({"a": detections((1, 2, 11, 22.5, 0.25))}))
    assert path.read_text() == '[{"image_id":"a","category_id":1,"bbox":[1.0,2.0,10.0,20.5],"score":0.25}]'
    assert read_predictions(path, ["a"])["a"].boxes.tolist() == [[1, 2, 11, 22.5]]


def test_a_numeric_id_finds_its_zero_padded_stem(tmp_path):
    (path := tmp_path / "found.json").write_text('[{"image_id": 7, "bbox": [0, 0, 1, 1], "score": 1}]')
    assert list(read_predictions(path, ["007"])) == ["007"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"image_id": "b", "bbox": [0, 0, 1, 1], "score": 1}]', "'b' is not the stem"),
        ('[{"image_id": "a", "bbox": [0, 0, -1, 1], "score": 1}]', "bbox"),
        ('[{"image_id": "a", "bbox": [0, 0, 1, 1], "score": NaN}]', "score"),
        ("[", "Invalid JSON"),
    ],
)
def test_bad_predictions_are_refused(tmp_path, text, cause):
    (path := tmp_path / "found.json").write_text(text)
    with pytest.raises(DataError, match=f"found.json.*{cause}"):
        read_predictions(path, ["a"])
