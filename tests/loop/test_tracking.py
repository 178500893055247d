import os
import shutil
import signal
import socket
import subprocess
import time

import psutil
import pytest


def test_mlflow_has_a_parent_and_comparable_children(finished):
    client, (parent,), children = finished.tracked()
    summary = finished.read()
    assert [each.data.tags["mlflow.parentRunId"] for each in children] == [parent.info.run_id] * 3
    scores = [each["mined_ap50"] for each in summary["iterations"]]
    assert [each.data.metrics["ap50"] for each in children] == scores
    assert [each.value for each in client.get_metric_history(parent.info.run_id, "ap50")] == scores
    assert parent.data.metrics["sealed/control_ap50"] == summary["sealed"]["control"]["ap50"]
    assert len({frozenset(each.data.params) for each in children}) == 1
    last, decided = children[2], finished.read("iterations/02/decision.json")["distributions"]
    assert float(last.data.params["masonry.thickness_mm.max"]) == decided["masonry"]["thickness_mm"][1]
    assert "surface/brick/errors/miss" in last.data.metrics
    assert any(name.startswith("slice/hall _ _5_ _old__new_") for name in last.data.metrics)
    pictures = {each.path for each in client.list_artifacts(last.info.run_id)}
    assert pictures == {"batch.png", "mined_failures", "mined_pr_curves.png", "worst.jpg"}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_ui_shows_the_iterations_side_by_side_on_loopback(finished, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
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
        off = ["gpu", "quic", "background-networking", "sync", "component-update"]
        flags = ["--headless", "--no-first-run", "--virtual-time-budget=20000", "--dump-dom"]
        flags += [f"--disable-{name}" for name in off]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={tmp_path}"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        shown = subprocess.run(["chromium", *flags, page], capture_output=True, text=True, timeout=180).stdout
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.communicate()
    for expected in ("run iteration 0", "run iteration 1", "run iteration 2", "masonry.share", "ap50"):
        assert expected in shown
