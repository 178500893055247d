import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from loop import preflight
from tests.support import SHARED, batch_rows, snapshot


def test_bad_input_exits_2_and_writes_nothing(desk, data):
    (desk.root / "notes").mkdir()
    (desk.root / "notes/mine.txt").write_text("keep")
    before = snapshot(desk.root / "notes")
    cases = {
        "give --data": ["run", "--out", "run"],
        "nowhere: expected a folder of labelled photos": ["run", "--out", "run", "--data", "nowhere"],
        "holds files but no run": ["run", "--out", "notes", "--data", data],
        "lies in the dataset": ["run", "--out", data / "run", "--data", data],
        "no split 'dev'": ["evaluate", "--data", data, "--split", "dev", "--predictions", "notes/mine.txt"],
        "already holds other files": ["generate", "--out", "notes", "--count", 1],
        "size_px": ["generate", "--out", "run", "--count", 1, "--size", 10**6],
        "notes: holds no run": ["report", "notes"],
        "nowhere: holds no run": ["run", "--out", "run", "--from", "nowhere"],
        "mine.txt: give a run": ["export", "notes/mine.txt"],
        "mlflow.db: no such file": ["ui"],
    }
    for cause, arguments in cases.items():
        errors = desk.call(*arguments, status=2).stderr
        assert cause in errors
        assert "Traceback" not in errors
    assert not desk.run.exists()
    assert snapshot(desk.root / "notes") == before


def test_a_mistyped_model_can_be_mended_in_the_same_folder(desk, data):
    arguments = "run", "--data", data, "--out", "run", "--preset", "smoke", "--iterations", 0
    assert "mine.pt: no such file" in desk.call(*arguments, "--set", "train.model=mine.pt", status=2).stderr
    assert "both are the real-only model" in desk.call(*arguments).stderr


def test_generate_renders_one_surface_with_overlays(desk):
    desk.call(
        "generate",
        "--out",
        "run",
        "--count",
        3,
        "--size",
        48,
        "--surface",
        "Brick",
        "--debug",
        "--format",
        "COCO",
        "--set",
        "render.weathers=Wet",
    )
    assert {row["weather"] for row in batch_rows(desk.run)} == {"wet"}
    assert (desk.run / "coco.json").exists()
    assert [row["surface"] for row in batch_rows(desk.run)] == ["masonry"] * 3
    assert len(list(desk.run.glob("debug/*.jpg"))) == 3


@pytest.mark.skipif(not SHARED.exists(), reason="needs the scans")
@pytest.mark.parametrize("name", ["sceaux", "railway"])
def test_a_real_scan_becomes_a_labelled_batch_by_the_documented_commands(desk, name):
    (desk.root / "scans").symlink_to(SHARED / "scans")
    manual = (Path(__file__).parents[2] / "docs/scans.md").read_text().replace("\\\n", "")
    commands = [
        line.split()[1:] for line in manual.splitlines() if line.startswith("crackloop") and name in line
    ]
    for arguments in commands[:-1]:
        desk.call(*arguments)
    desk.call(*commands[-1], "--count", 8, "--out", "run")
    assert (desk.root / f"{name}.png").exists()
    assert sum(int(row["cracks"]) > 0 for row in batch_rows(desk.run)) >= 5


@pytest.mark.parametrize(
    ("typed", "offered"), [("re", "review report"), ("run --ho", "--hours"), ("scene i", "import")]
)
def test_the_shell_completes_commands_and_options(desk, typed, offered):
    words = {"COMP_WORDS": f"crackloop {typed}", "COMP_CWORD": str(len(typed.split()))}
    desk.environment |= words | {"_CRACKLOOP_COMPLETE": "complete_bash"}
    assert desk.call().stdout.split() == offered.split()


@pytest.mark.parametrize("arguments", [["--help"], ["status", "run"]])
def test_help_and_status_load_no_heavy_library(copied, arguments):
    copied.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = {line.rpartition("|")[2].strip() for line in copied.call(*arguments).stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "loop.config", "mlflow", "torch", "jinja2"}


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    root, packages = Path(__file__).parents[2], ("configs", "evaluator", "generator", "loop")
    for name in packages:
        shutil.copytree(root / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    own = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, tmp_path)
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "."]
    subprocess.run(build, cwd=tmp_path, check=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        assert {name for name in wheel.namelist() if name.startswith(packages)} == own


def test_a_missing_library_or_python_gets_one_line(monkeypatch):
    assert preflight.advice() is None
    monkeypatch.setitem(preflight._DEBIAN_PACKAGES, "libabsent.so.1", "libabsent1")
    assert preflight.advice().endswith("apt-get install libabsent1")
    make = ["make", "--silent", "preflight", "PYTHON=absent"]
    result = subprocess.run(make, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.returncode
    assert result.stderr.startswith("Python {}.{} with venv is missing".format(*sys.version_info))
