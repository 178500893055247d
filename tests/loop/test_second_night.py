import json
import shutil
from dataclasses import replace

import pytest

from evaluator.grouping.copies import detail_of
from evaluator.grouping.past import Past
from evaluator.grouping.roles import Roles, assign_roles
from generator.scenes.files import read_scene, write_scene
from generator.scenes.proposals import with_proposals
from loop.errors import UsageError
from loop.inheriting import Earlier
from loop.run_folder import RunFolder
from tests.support import photo, save, snapshot, voc_xml, wall


def examined(number, **facts):
    return photo(
        f"p{number}", digest=f"d{number}", group=f"g{number}", detail=detail_of(wall(number)), **facts
    )


@pytest.mark.parametrize("kept", ["digest", "id", "group", "detail"])
def test_a_trained_photo_never_comes_back_sealed_whatever_else_changes(tmp_path, kept):
    trained, mined, sealed = (examined(number) for number in range(3))
    first = Past.of(Roles([trained], [mined], [sealed], [], []), None)
    Past.of(Roles([], [mined], [sealed], [], []), first).write(tmp_path / "past.npz")  # a night without it
    back = replace(examined(7, role="sealed"), **{kept: getattr(trained, kept)})
    photos = [back, mined, sealed, examined(8, role="sealed")]
    roles = assign_roles(Past.read(tmp_path / "past.npz").holding(photos)).ids()
    assert (roles["train"], roles["mined"], roles["sealed"]) == ([back.id], ["p1"], ["p2", "p8"])


def test_a_night_that_was_cut_off_passes_on_the_real_only_model_that_it_inherited(copied):
    summary, earlier, heir = copied.read(), RunFolder(copied.run), RunFolder(copied.root / "next")
    save(earlier.earlier_real_only.weights, "of the first night")
    weights = earlier.relative(earlier.earlier_real_only.weights)
    summary["handover"] |= {"real_only": False, "best_real_only": weights}
    earlier.summary.write_text(json.dumps(summary | {"status": "running", "mined": None, "sealed": None}))
    Earlier(earlier.required().config.model_copy(update={"from_run": copied.run}), heir).bequeath(heir)
    assert heir.earlier_real_only.weights.read_text() == "of the first night"


def test_a_night_without_a_model_to_use_is_not_started_from(copied):
    earlier = RunFolder(copied.run)
    earlier.summary.write_text(json.dumps(copied.read() | {"handover": None}))
    config = earlier.required().config.model_copy(update={"from_run": copied.run})
    with pytest.raises(UsageError, match="let it finish first"):
        Earlier(config, RunFolder(copied.root / "next"))


def test_a_second_night_goes_on_from_the_first_with_other_photos_labels_and_scenes(
    finished, data, desk, scan
):
    first, photos = (
        shutil.copytree(finished.run, desk.root / "first"),
        shutil.copytree(data, desk.root / "photos"),
    )
    (photos / "Annotations/train_03.xml").write_text(voc_xml((96, 80), [(5, 5, 30, 30)]))
    save(photos / "JPEGImages/new.jpg", wall(1))
    save(photos / "Annotations/new.xml", voc_xml((96, 80), [(5, 5, 30, 30)]))
    lists = photos / "ImageSets/Main"
    (lists / "train.txt").write_text((lists / "train.txt").read_text().replace("train_00", "new"))
    (lists / "test.txt").write_text((lists / "test.txt").read_text() + "\ntrain_00")
    write_scene(with_proposals(read_scene(scan))[0], scan)
    before, arguments = snapshot(first), ["run", "--from", "first", "--out", "run", "--data", photos]
    settings = (
        f"render.scenes=[building, bridge, '{scan}']",
        "distributions.concrete.depth_mm=7",
        f"mlruns={desk.mlruns}",
    )
    arguments += "--tuner", "none", *(f"--set={each}" for each in settings)
    assert "keep train.model" in desk.call(*arguments, "--set", "train.model=yolo11n.yaml", status=2).stderr
    desk.call(*arguments, "--iterations", 0)
    assert snapshot(first) == before
    shutil.rmtree(first)
    desk.call(*arguments, "--iterations", 1)

    old, new = finished.read(), desk.read()
    for arm, folder in (("champion", "iterations"), ("control", "control")):
        inherited = (desk.run / folder / "00/weights.pt").read_bytes()
        assert inherited == (finished.run / old["sealed"][arm]["weights"]).read_bytes()
        assert (
            new["sealed"][arm]["steps"] == old["sealed"][arm]["steps"] + 10 * new["iterations"][1]["accepted"]
        )
    assert new["iterations"][0]["control_ap50"] == old["mined"]["control"]["ap50"]
    assert new["handover"]["mined_ap50"] >= old["handover"]["mined_ap50"]
    assert new["sealed_scorings"] == 3
    roles, earlier = desk.read("roles.json")["roles"], finished.read("roles.json")["roles"]
    assert (set(roles["train"]), roles["sealed"]) == ({*earlier["train"], "new"}, earlier["sealed"])

    kept = [each for each in old["iterations"] if each["kept"]][-1]
    assert (
        len(list(desk.run.glob("inherited/batch_*/JPEGImages/*")))
        == 24 * len(kept["training"]["batches"])
        > 0
    )
    assert new["iterations"][1]["training"]["batches"] == [0, 1]
    last, request = (
        finished.read(f"iterations/0{kept['index']}/decision.json"),
        desk.read("iterations/01/batch/request.json"),
    )
    last["distributions"]["concrete"]["depth_mm"] = [7, 7]
    assert request["distributions"] == last["distributions"]
    assert any(scene["scan"] for scene in request["scenes"])
    assert request["seed"] != finished.read("iterations/01/batch/request.json")["seed"]
