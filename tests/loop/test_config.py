import re
from pathlib import Path

import pytest

from generator.parameters import PARAMETERS
from loop.config_layers import PRESETS, build_config, flat
from loop.errors import UsageError

DOCS = Path(__file__).parents[2] / "docs"


def test_later_layers_win_and_paths_follow_their_file(tmp_path):
    (file := tmp_path / "night.yaml").write_text("preset: smoke\ndata: photos\nseed: 1\ntrain: {steps: 7}\n")
    settings = ["distributions.masonry.thickness_mm=[1, 2]", "train.learning_rate=1e-3"]
    config = build_config(file=file, options={"seed": 0, "tuner": None}, settings=settings)
    assert (config.size_px, config.train.steps, config.train.batch, config.seed) == (64, 7, 8, 0)
    assert (config.data[0].path, config.tuner, config.train.learning_rate) == (
        tmp_path / "photos",
        "optuna",
        0.001,
    )
    assert config.distributions["masonry"].thickness_mm == (1, 2)
    assert build_config(stored=config) == config


def test_hours_alone_end_a_run_but_named_iterations_still_count():
    timed = build_config(preset="cpu", options={"data": "x", "hours": 8})
    assert timed.iterations > 100
    capped = build_config(stored=timed, options={"hours": 9}, settings=["iterations=2"])
    assert (capped.iterations, build_config(stored=capped).iterations) == (2, 2)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_valid(preset):
    assert build_config(preset=preset, options={"data": None if preset == "demo" else "x"}).iterations >= 1


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("train.step=5", "nearest is train.steps"),
        ("size_px=100", "multiple of 32"),
        ("distributions.masonry.depth_mm=[1, 900]", "between 0.5 and 140 mm"),
        ("tuner=random", "optuna"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named(setting, cause):
    with pytest.raises(UsageError, match=cause):
        build_config(options={"data": "x"}, settings=[setting])


def test_the_docs_name_every_key_and_the_bounds_of_every_parameter():
    keys = flat(build_config(options={"data": "x"}).model_dump(exclude={"distributions"}))
    assert set(keys) <= set(
        re.findall(r"^\| `([\w.]+)`", (DOCS / "configuration.md").read_text(), re.MULTILINE)
    )
    for name, each in PARAMETERS.items():
        row = f"| `{name}` | {each.low:g} to {each.high:g} | {each.meaning} |"
        assert row in (DOCS / "generator.md").read_text()
