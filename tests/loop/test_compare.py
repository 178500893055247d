"""The real command, with tiny trainings."""

import json
import shutil

import pytest

from loop.comparing.arms import Results, Row
from loop.comparing.plan import ComparisonFolder, Plan
from loop.comparing.report import write_report
from loop.config_layers import build_config
from tests.loop.conftest import Desk

TINY = "device=cpu train.steps=3 train.challenger_steps=2 render.frames=8"
TINY += " fit.rounds=0 search.trials=1 search.frames=4"


@pytest.fixture(scope="module")
def compared(tmp_path_factory, data):
    desk = Desk(tmp_path_factory.mktemp("compared"))
    settings = [f"--set={each}" for each in TINY.split()]
    arguments = "--preset", "smoke", "--seeds", 2, "--search", 2, "--model", "yolov10n.yaml", *settings
    desk.shown = desk.call("compare", "--data", data, "--out", "run", *arguments).stdout
    desk.rows = {(row["experiment"], row["name"]): row for row in desk.read("comparison.json")["rows"]}
    return desk


def test_every_experiment_has_its_rows_and_equal_arms(compared):
    rows = compared.rows
    tuned, control = rows["loop", "mixed, tuned"], rows["loop", "real only: the control"]
    assert (tuned["seeds"], tuned["steps"]) == ([0, 1], control["steps"])
    assert tuned["gain"] == pytest.approx(tuned["ap50"] - control["ap50"])
    sealed = [
        compared.read(f"runs/seed_{seed}_tuned/summary.json")["sealed"]["champion"]["ap50"] for seed in (0, 1)
    ]
    assert tuned["ap50_by_seed"] == sealed
    plain, own = rows["untuned", "mixed, untuned"], rows["untuned", "real only: the untuned run's control"]
    assert (plain["steps"], plain["against"]) == (own["steps"], own["name"])
    assert rows["untuned", "real only: best of as many tries"]["mined_ap50"] >= own["mined_ap50"]
    assert rows["control", "real only, twice the steps"]["steps"] == [2 * control["steps"][0]]
    assert [rows["synthetic", f"synthetic only, {name}"]["frames"] for name in ("tuned", "untuned")] == [
        [8],
        [8],
    ]
    mixed = rows["architectures", "yolov10n.yaml (from scratch), mixed"]
    assert set(mixed["settings"]) == {"learning_rate", "mosaic", "real_share", "real_finish"}
    assert len(list(compared.run.glob("models/architectures/*/*/*/*/weights.pt"))) == 4
    assert all(name in compared.shown for _, name in rows)
    assert all((compared.run / path).is_file() for row in rows.values() for path in row["weights"])
    assert (compared.run / "pr_curves.png").stat().st_size > 10_000
    assert not compared.watched.exists()


def test_an_expansion_is_scored_on_its_own_boxes_and_on_the_common_ones(compared, data):
    row = compared.rows["expansions", "7 px"]
    predictions = (compared.run / row["weights"][0]).with_name("sealed_predictions.json")
    for px, figure in ((3, "ap50"), (7, "own_boxes_ap50")):
        arguments = "--split", "sealed", "--predictions", predictions, "--expand", px, "--json"
        again = json.loads(compared.call("evaluate", "--data", data, *arguments).stdout)
        assert again["ap50"] == pytest.approx(row[figure])
    assert row["ap50"] != row["own_boxes_ap50"]


def test_the_untuned_run_shares_what_does_not_depend_on_the_tuner(compared):
    tuned, untuned = (compared.run / f"runs/seed_0_{name}" for name in ("tuned", "untuned"))
    for model in ("iterations/00", "control/01"):
        assert (tuned / model / "weights.pt").read_bytes() == (untuned / model / "weights.pt").read_bytes()
    assert "Iteration 0: training" not in (untuned / "run.log").read_text()
    first, second = (
        json.loads((untuned / f"iterations/0{index}/decision.json").read_bytes()) for index in (0, 1)
    )
    assert first == second


def test_it_resumes_from_its_folder_alone_and_refuses_other_settings(compared):
    made = [*compared.run.rglob("weights.pt"), *compared.run.rglob("*_predictions.json")]
    written = [path.stat().st_mtime_ns for path in made]
    assert compared.call("compare", "--out", "run").stdout == compared.shown
    assert [path.stat().st_mtime_ns for path in made] == written
    assert (
        "cannot change expand"
        in compared.call("compare", "--out", "run", "--set", "expand=5", status=2).stderr
    )
    assert "choose from loop" in compared.call("compare", "--out", "run", "--only", "speed", status=2).stderr
    assert "holds files" in compared.call("compare", "--out", "home", status=2).stderr


def test_iteration_0_is_not_trained_again(compared, desk):
    shutil.copytree(compared.run, desk.run)
    desk.call("compare", "--out", "run", "--only", "architectures", "--model", "yolov8n.yaml", "--search", 1)
    first, rows = ["runs/seed_0_tuned/iterations/00/weights.pt"], desk.read("comparison.json")["rows"]
    singles = [row for row in rows if row["experiment"] in ("architectures", "expansions")]
    assert {row["name"] for row in singles if row["weights"] == first} == {
        "yolov8n.yaml (from scratch), real only",
        "3 px",
    }


def test_only_sealed_scores_that_have_left_the_table_are_counted(tmp_path):
    folder = ComparisonFolder(tmp_path)
    shown, replaced, lost_the_search = (
        folder.model("architectures", "m", "mixed", each) for each in range(3)
    )
    for model, role in ((shown, "sealed"), (replaced, "sealed"), (lost_the_search, "mined")):
        model.root.mkdir(parents=True)
        model.predictions(role).touch()
    row = dict.fromkeys(Row.model_fields) | {"experiment": "architectures", "name": "m", "mined_ap50": 0.5}
    row |= {"seeds": [0], "steps": [1], "frames": [0], "ap50_by_seed": [], "settings": {}}
    row |= {"weights": [str(shown.weights.relative_to(folder.root))], "precision": [], "m2m_precision": []}
    results = Results(scored_on="sealed", iterations=1, caveat="", rows=[row])
    write_report(results, folder)
    assert "and are not shown: 1." in folder.table.read_text()
    replaced.predictions("sealed").unlink()
    write_report(results, folder)
    assert "not shown" not in folder.table.read_text()


def test_the_architectures_take_the_size_and_the_start_of_the_configs_model():
    def names(preset):
        return Plan(config=build_config(preset=preset, options={"data": "x"})).architectures()

    assert names("paper") == [("yolov8s.pt", None), ("yolov9s.pt", None), ("yolov10s.pt", None)]
    assert names("cpu")[1] == ("yolov9t.pt", "yolov9t.yaml")
