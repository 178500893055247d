"""A real Ray cluster of two nodes, on loopback."""

import subprocess
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from tempfile import TemporaryDirectory
from threading import Thread

import psutil
import pytest

from tests.loop.conftest import QUICK, SMALL, free_port

# In place of the usual watcher: loopback is open.
WATCHER = """
import os, sys
def watch(event, arguments):
    host = {"socket.connect": lambda: arguments[1], "socket.getaddrinfo": lambda: arguments}.get(event, str)()
    if isinstance(host, tuple) and host[0] not in ("127.0.0.1", "localhost", "::1", None):
        with open(os.environ["WATCHED"], "a") as log:
            print(event, host, file=log)
        raise OSError("blocked by the test")
sys.addaudithook(watch)
"""
NODES = """
import sys
from ray.cluster_utils import Cluster
cluster, own = Cluster(), {"num_gpus": 0, "object_store_memory": 10**8, "node_ip_address": "127.0.0.1"}
nodes = [cluster.add_node(num_cpus=int(sys.argv[1]), include_dashboard=False, no_monitor=True, **own)]
nodes.append(cluster.add_node(num_cpus=1, **own))
print(cluster.address, *(each.all_processes["raylet"][0].process.pid for each in nodes), flush=True)
input()
"""


def end(node):
    with suppress(psutil.NoSuchProcess):
        for each in (*node.children(recursive=True), node):
            with suppress(psutil.NoSuchProcess):
                each.kill()


@pytest.fixture
def cluster(desk, request):
    """Its address, and its nodes: the head first. The parameter is the head's cores."""
    (desk.root / "watcher/sitecustomize.py").write_text(WATCHER)
    # Even with usage statistics off, a head asks which cloud it is in, unless this file says,
    # and reports that they are off.
    (desk.root / "home/ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    sink = HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler)
    Thread(target=sink.serve_forever, daemon=True).start()
    desk.environment |= {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{sink.server_port}",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # keeps to loopback, on Linux too
        "RAY_health_check_period_ms": "1000",
        "no_proxy": "127.0.0.1",
    }
    with TemporaryDirectory(prefix="ray-", dir="/tmp") as scratch:  # its sockets need short paths
        desk.environment["RAY_TMPDIR"] = scratch
        command = [sys.executable, "-P", "-c", NODES, str(getattr(request, "param", 1))]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with psutil.Popen(command, cwd=scratch, env=desk.environment, text=True, **pipes) as starter:
            try:
                address, *nodes = next(line for line in starter.stdout if line.startswith("127.")).split()
                yield address, [psutil.Process(int(each)) for each in nodes]
            finally:
                end(starter)
                sink.shutdown()


def working(process, module):
    with suppress(psutil.Error):
        return [each for each in process.children(recursive=True) if module in each.cmdline()]


def test_a_cluster_gives_the_same_run_though_a_node_is_lost(finished, data, desk, cluster):
    address, (head, node) = cluster
    process = desk.start("run", "--data", data, "--out", "run", *SMALL, "--cluster", address)
    seen, own = set(), psutil.Process(process.pid)
    while not (desk.run / "iterations/01/decision.json").exists() or not working(
        node, "generator.blender.worker"
    ):
        assert process.poll() is None, process.communicate()
        for name, each in (("here", own), ("head", head), ("node", node)):
            seen |= {
                (name, kind)
                for kind in ("generator.blender", "loop.detector.yolo")
                if working(each, f"{kind}.worker")
            }
        time.sleep(0.3)
    end(node)
    _, shown = process.communicate(timeout=600)
    assert process.returncode == 0, shown
    assert seen == {
        (name, kind)
        for name in ("here", "head", "node")
        for kind in ("generator.blender", "loop.detector.yolo")
    } - {("here", "generator.blender")}
    for name in ("summary.json", "iterations/02/decision.json", "iterations/02/trials/03.json"):
        assert desk.read(name) == finished.read(name)
    assert not desk.watched.exists(), desk.watched.read_text()


@pytest.mark.parametrize("cluster", [0], indirect=True)
def test_with_no_node_left_the_work_is_done_here(data, desk, cluster):
    address, (_, node) = cluster
    process = desk.start("run", "--data", data, "--out", "run", *QUICK, "--cluster", address)
    while not working(node, "generator.blender.worker"):
        assert process.poll() is None, process.communicate()
        time.sleep(0.2)
    end(node)
    _, shown = process.communicate(timeout=300)
    assert process.returncode == 0, shown
    assert desk.read()["iterations"][1]["frames"] == 8


def test_a_cluster_that_wants_another_token_is_refused(data, desk, cluster):
    (desk.root / "home/.ray/auth_token").write_text("0" * 64)
    shown = desk.call("run", "--data", data, "--out", "run", *QUICK, "--cluster", cluster[0], status=2).stderr
    assert shown.splitlines()[-1].startswith(cluster[0])
    assert "token" in shown.splitlines()[-1]


def test_a_run_that_has_lost_its_head_node_is_resumed_without_it(data, desk, cluster):
    address, (head, node) = cluster
    desk.environment["RAY_gcs_rpc_server_reconnect_timeout_s"] = "3"
    process = desk.start("run", "--data", data, "--out", "run", *QUICK, "--cluster", address)
    while not (working(node, "generator.blender.worker") or working(head, "generator.blender.worker")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.2)
    end(head.parent())
    _, shown = process.communicate(timeout=300)
    assert process.returncode == 1, shown
    desk.call("run", "--out", "run", "--set", "cluster=null")
    assert desk.read()["iterations"][1]["frames"] == 8


def test_an_address_with_no_cluster_is_refused_at_once(data, desk):
    del desk.environment["PYTHONPATH"]  # the watcher blocks sockets
    arguments = "--data", data, "--out", "run", *SMALL, "--cluster", f"127.0.0.1:{free_port()}"
    assert "no Ray cluster answers" in desk.call("run", *arguments, status=2).stderr
    assert not desk.run.exists()
