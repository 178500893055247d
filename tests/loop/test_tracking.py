import os
import signal
import subprocess
import time

import psutil
import pytest

from tests.loop.conftest import free_port, in_browser


def test_mlflow_has_a_parent_and_comparable_children(finished):
    client, (parent,), children = finished.tracked()
    summary = finished.read()
    assert [each.data.tags["mlflow.parentRunId"] for each in children] == [parent.info.run_id] * 3
    scores = [each["mined_ap50"] for each in summary["iterations"]]
    assert [each.data.metrics["ap50"] for each in children] == scores
    assert [each.value for each in client.get_metric_history(parent.info.run_id, "ap50")] == scores
    assert parent.data.metrics["sealed/control_ap50"] == summary["sealed"]["control"]["ap50"]
    assert (
        len({frozenset(each.data.params) for each in children})
        == len({frozenset(each.data.metrics) for each in children})
        == 1
    )
    assert "masonry share: " in children[1].data.params["changed"]
    last, decided = children[2], finished.read("iterations/02/decision.json")["distributions"]
    assert (
        float(last.data.params["surface.masonry.thickness_mm.max"]) == decided["masonry"]["thickness_mm"][1]
    )
    assert (min(last.data.params), min(last.data.metrics)) == ("changed", "against_control/ap50_gain")
    assert (
        last.data.metrics["against_control/ap50_gain"] == scores[2] - summary["iterations"][2]["control_ap50"]
    )
    assert children[1].info.end_time == last.info.start_time < last.info.end_time - 1000
    assert "surface/brick/errors/miss" in last.data.metrics
    assert any(name.startswith("slice/hall _ _5_ _old__new_") for name in last.data.metrics)
    pictures = {each.path for each in client.list_artifacts(last.info.run_id)}
    assert pictures == {
        "batch.png",
        "changes.txt",
        "mined_failures",
        "mined_pr_curves.png",
        "trials.json",
        "worst.jpg",
    }


def test_the_registered_champion_predicts_as_the_run_did(finished, data):
    import mlflow

    client, (parent,), children = finished.tracked()
    assert {each.dataset.name for each in parent.inputs.dataset_inputs} == {
        "train photos",
        "mined photos",
        "sealed photos",
    }
    assert "batch 02" in {
        each.dataset.name for each in client.get_run(children[2].info.run_id).inputs.dataset_inputs
    }
    mlflow.set_tracking_uri(client.tracking_uri)
    champion = finished.read()["mined"]["champion"]
    best = max(finished.read(champion["predictions"]), key=lambda each: each["score"])
    model = mlflow.pyfunc.load_model("models:/crackloop-run@champion")
    found = model.predict([str(path) for path in sorted(data.glob("JPEGImages/val_*.jpg"))])
    scores = [each["score"] for cracks in found for each in cracks]
    assert len(found) == 12
    assert max(scores) == pytest.approx(best["score"], rel=0.05)
    assert min(scores) >= finished.read(champion["evaluation"])["confidence"]


def test_the_ui_shows_the_iterations_side_by_side_on_loopback(finished, tmp_path):
    port = free_port()
    _, _, children = finished.tracked()
    runs = ",".join(f'"{each.info.run_id}"' for each in children)
    page = f'http://127.0.0.1:{port}/#/compare-runs?runs=[{runs}]&experiments=["{children[0].info.experiment_id}"]'
    server = finished.start("ui", "--port", port, start_new_session=True, stderr=subprocess.DEVNULL)
    try:
        listening, deadline = [], time.monotonic() + 120
        while not listening:
            assert server.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.3)
            listening = [
                c.laddr.ip for c in psutil.net_connections() if c.status == "LISTEN" and c.laddr.port == port
            ]
        assert set(listening) == {"127.0.0.1"}
        shown = in_browser(page, tmp_path)
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.communicate()
    assert not finished.watched.exists(), finished.watched.read_text()
    for expected in ("run 00: the start", "run 01: ", "run 02: ", "decided_by", "masonry.share", "ap50"):
        assert expected in shown
