"""Whole runs of the real command, with Blender, ultralytics, optuna and MLflow."""

import json
import shutil
import signal
from collections import Counter

import psutil
import pytest

from generator.parameters import built_in_distributions
from generator.scenes.files import read_scene, write_scene
from tests.loop.conftest import SMALL, wait_for
from tests.support import OPEN_CRACKS, batch_rows, voc_xml, write_dataset


def decisions(desk):
    """Everything that the loop chose, trained and rendered."""
    files = [path for name in ("iterations", "control") for path in (desk.run / name).rglob("*.*")]
    kept = [path for path in files if not path.name.startswith("sealed") and path.suffix != ".log"]
    assert sum(path.suffix == ".pt" for path in kept) >= 3
    return {
        path.relative_to(desk.run): path.read_bytes() for path in kept if path.suffix not in (".pt", ".onnx")
    }


def test_the_summary_holds_both_sealed_arms_at_equal_steps(finished, data):
    summary = finished.read()
    assert (summary["format"], summary["status"]) == (1, "finished")
    assert [each["index"] for each in summary["iterations"]] == [0, 1, 2]
    for each, before in zip(summary["iterations"][1:], summary["iterations"], strict=False):
        better = each["mined_ap50"] > before["champion_ap50"] and each["judged_gain"] > 0
        assert each["accepted"] == (better and each["kept"] and not each["vetoed_by"])
    champion = [each for each in summary["iterations"] if each["accepted"]][-1]
    best = max(each["control_ap50"] or each["mined_ap50"] for each in summary["iterations"])
    assert summary["handover"]["mined_ap50"] == max(best, champion["mined_ap50"])
    assert (finished.run / summary["handover"]["weights"]).is_file()
    for arm in (summary["sealed"]["champion"], summary["sealed"]["control"]):
        assert arm["steps"] == 20 + 10 * len(champion["training"]["batches"])
        for source in ("predictions", "weights"):
            arguments = (
                "--data",
                data,
                "--split",
                "sealed",
                f"--{source}",
                finished.run / arm[source],
                "--json",
            )
            again = json.loads(finished.call("evaluate", *arguments).stdout)
            assert again["ap50"] == pytest.approx(arm["ap50"], abs=1e-6)


def test_the_batch_follows_the_failures_and_the_best_trial(finished):
    slices = finished.read("iterations/00/mined_evaluation.json")["slices"]
    ap50 = {each["surface"]: each["ap50"] for each in slices if not each["structure"]}
    assert ap50["brick"] < ap50["plaster"]
    decided = finished.read("iterations/01/decision.json")["distributions"]
    assert decided["masonry"]["weight"] > decided["plaster"]["weight"] > decided["concrete"]["weight"]
    assert finished.read("iterations/01/batch/request.json")["distributions"] == decided
    frames = Counter(row["surface"] for row in batch_rows(finished.run / "iterations/01/batch"))
    assert frames["masonry"] > 24 / 3.5 + 1
    old, new = (finished.read(f"iterations/01/trials/0{number}.json") for number in (2, 3))
    for surface, distribution in decided.items():
        best = max(old, new, key=lambda trial: trial["ap50"][surface])
        assert distribution | {"weight": 1} == best["mix"]["distributions"][surface]


def test_the_tuner_does_not_see_all_the_mined_photos(finished):
    mined, tuning = (
        finished.read(f"iterations/00/{part}_evaluation.json")["images"] for part in ("mined", "tuning")
    )
    assert (mined, tuning) == (12, 10)


def test_a_run_stays_offline_and_leaves_the_users_settings_alone(finished):
    assert not finished.watched.exists(), finished.watched.read_text()
    assert finished.settings.read_text() == '{"mlflow": true}'
    assert list(finished.settings.parent.iterdir()) == [finished.settings]


def test_changing_the_sealed_labels_changes_no_decision(finished, data, desk):
    other = shutil.copytree(data, desk.root / "relabelled")
    for index, label in enumerate(sorted(other.glob("Annotations/test_*.xml"))):
        label.write_text(voc_xml((96, 80), [(1, 1, 96, 80), (40, 40, 60, 60)][: index % 3]))
    desk.call("run", "--data", other, "--out", "run", *SMALL)
    assert decisions(desk) == decisions(finished)
    summary, original = desk.read(), finished.read()
    assert summary.pop("sealed")["champion"]["ap50"] != original.pop("sealed")["champion"]["ap50"]
    for each in (summary, original):
        del each["handover"]["sealed_ap50"]
    assert summary == original


def test_a_stopped_run_goes_on_to_the_same_result(finished, data, desk):
    stops = {
        "iterations/01/trials/00.json": signal.SIGKILL,
        "iterations/02/batch/flights/000000.csv": signal.SIGTERM,
    }
    for marker, stop in stops.items():
        process = desk.start("run", "--data", data, "--out", "run", *SMALL)
        if stop == signal.SIGKILL:
            wait_for(desk.run / "summary.json", process)
            assert "another crackloop" in desk.call("run", "--out", "run", status=2).stderr
        wait_for(desk.run / marker, process)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        process.communicate()
        _, alive = psutil.wait_procs(workers, timeout=5)
        assert workers
        assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert (process.returncode, desk.read()["status"]) == (1, "failed")
    done = [*desk.run.glob("iterations/*/weights.pt"), *desk.run.glob("iterations/*/trials/*.json")]
    written = [path.stat().st_mtime_ns for path in done]
    desk.run = desk.run.rename(desk.root / "moved")
    desk.call("run", "--out", "moved")
    assert [(desk.run / path.relative_to(desk.root / "run")).stat().st_mtime_ns for path in done] == written
    assert desk.read() == finished.read()
    assert {k: v for k, v in decisions(desk).items() if k.suffix != ".png"} == {
        k: v for k, v in decisions(finished).items() if k.suffix != ".png"
    }
    _, parents, children = desk.tracked()
    assert [each.info.status for each in parents + children] == ["FINISHED"] * 4


def test_a_resumed_run_refuses_other_settings_and_other_labels(finished, data, desk):
    shutil.copytree(finished.run, desk.run)
    assert "cannot change seed from 0 to 5" in desk.call("run", "--out", "run", "--seed", 5, status=2).stderr
    other = shutil.copytree(data, desk.root / "other")
    (other / "Annotations/val_03.xml").write_text(voc_xml((96, 80), []))
    assert (
        "val_03: was added, removed or changed"
        in desk.call("run", "--out", "run", "--data", other, status=2).stderr
    )
    assert desk.read("run.json") == finished.read("run.json")
    assert desk.read() == finished.read()


def test_the_demo_says_beside_every_score_that_these_are_not_photos(desk):
    small = "size_px=64 stand_in_frames=48 iterations=1 tuner=none render.frames=4"
    small += " train.steps=3 train.challenger_steps=2 fit.rounds=0"
    shown = desk.call("demo", "--out", "run", *(f"--set={each}" for each in small.split())).stderr
    scores = [
        line for line in shown.splitlines() if "AP50:" in line or "AP50 0" in line or "champion on" in line
    ]
    assert len(scores) == 5
    assert all("not real photos" in line for line in [*scores, desk.read()["caveat"]])
    _, parents, children = desk.tracked()
    assert all("not real photos" in each.info.run_name for each in parents + children)
    assert not desk.watched.exists()


def test_on_a_scan_the_fit_and_the_tuner_stay_within_the_engineers_ranges(scan, desk):
    own = {"thickness_mm": [24, 30], "length_pct": [70, 90]}
    lines = {"beam": {"line_m": [[-0.6, 0, 4.2], [0.6, 0, 4.2]], "ranges": own}}
    write_scene(read_scene(scan).changed(meta_annotations=lines, distance_m=[1.5, 2]), scan)
    photos = write_dataset(desk.root / "photos", per_split=24)
    desk.call("run", "--data", photos, "--out", "run", *SMALL, "--set", f"render.scenes={scan}")
    fit, decided = desk.read("fit/fit.json"), desk.read("iterations/00/decision.json")
    assert decided["distributions"] == fit["distributions"]
    assert list(fit["photos"]) == ["plaster"]
    usual = built_in_distributions()["plaster"]
    assert all(fit["distributions"]["plaster"][name] != list(getattr(usual, name)) for name in own)
    frames = [json.loads(path.read_bytes()) for path in desk.run.glob("iterations/*/batch/frames/*")]
    cracks = [crack for frame in frames for each in frame["objects"] for crack in each["cracks"]]
    assert len(cracks) > 20
    assert all(low <= crack[name] <= high for crack in cracks for name, (low, high) in own.items())
    assert all(1.5 <= frame["distance_m"] <= 2 for frame in frames if frame["stage"])


@pytest.mark.skipif(not OPEN_CRACKS.exists(), reason="needs open-cracks")
def test_the_smoke_loop_runs_on_open_cracks(desk):
    desk.call(
        "run", "--data", OPEN_CRACKS, "--out", "run", "--preset", "smoke", "--set", "score_sealed=false"
    )
    summary, roles = desk.read(), desk.read("roles.json")["roles"]
    assert (summary["status"], len(summary["iterations"])) == ("finished", 2)
    assert [len(roles[name]) for name in ("train", "mined", "sealed")] == [347, 264, 285]
    assert summary["mined"]["champion"]["ap50"] > 0
