"""The commands about photos and predictions. Each imports what it needs, so that `--help` answers at once."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from loop.exit_status import exit_status

app = typer.Typer()
ConfigFile = Annotated[
    Path | None, Argument(help="A YAML file of settings, or the folder that `init` wrote.")
]
Data = Annotated[list[Path] | None, Option(help="Labelled photos: VOC, YOLO, COCO or masks; repeatable.")]
Preset = Annotated[str | None, Option(help="smoke, cpu, gpu or paper. Default: gpu if there is one.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any config key; repeatable.")
]
Json = Annotated[bool, Option("--json", help="Print everything as JSON.")]


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    data: Data = None,
    preset: Preset = None,
    settings: Settings = None,
) -> None:
    """Write a commented config for a dataset, with tables of its roles, sites and missing tags."""
    with exit_status():
        from loop.config_layers import build_config, usual_preset
        from loop.initialising import initialise

        preset = preset or usual_preset()
        initialise(build_config(None, preset, None, {"data": data}, settings or ()), preset, folder)


@app.command()
def check(
    config: ConfigFile = None,
    data: Data = None,
    preset: Preset = None,
    predictions: Annotated[Path | None, Option(help="COCO results, to show which slices fail.")] = None,
    data_only: Annotated[bool, Option("--data-only", help="Do not time this machine.")] = False,
    json: Json = False,
    settings: Settings = None,
) -> None:
    """Report on the photos, the scenes and this machine, before a night is spent."""
    with exit_status():
        from loop.checking import report
        from loop.config_layers import build_config

        report.check(
            build_config(None, preset, config, {"data": data}, settings or ()), predictions, data_only, json
        )


@app.command()
def tag(
    config: ConfigFile = None,
    data: Data = None,
    out: Annotated[Path | None, Option(metavar="CSV", help="Default: among the config's tables.")] = None,
    settings: Settings = None,
) -> None:
    """Propose tags for the untagged photos, from a few tagged ones."""
    with exit_status():
        from loop.config_layers import build_config
        from loop.tag_proposals import propose_tags

        propose_tags(build_config(None, None, config, {"data": data}, settings or ()), out)


@app.command()
def evaluate(
    split: Annotated[str, Option(help="train, val, test, mined, sealed or all.")],
    config: ConfigFile = None,
    data: Data = None,
    weights: Annotated[Path | None, Option(help="An ultralytics .pt file.")] = None,
    predictions: Annotated[Path | None, Option(help="COCO results JSON.")] = None,
    against: Annotated[Path | None, Option(help="Another detector's weights or predictions.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write the pictures behind each figure.")] = None,
    expand: Annotated[float | None, Option(metavar="PX", help="Growth of true boxes. Default: 3.")] = None,
    confidence: Annotated[float | None, Option(help="For counting errors. Default: the best F1's.")] = None,
    category: Annotated[list[int] | None, Option(help="The predictions' id for cracks; repeatable.")] = None,
    json: Json = False,
    settings: Settings = None,
) -> None:
    """Score a detector, and say where and how it fails."""
    with exit_status():
        from loop import terminal
        from loop.config_layers import build_config
        from loop.evaluation_text import evaluation_text
        from loop.scoring import Scoring, score_detector

        asked = Scoring(split, weights, predictions, against, confidence, category or (), out)
        report = score_detector(
            build_config(None, None, config, {"data": data, "expand": expand}, settings or ()), asked
        )
        if json:
            print(report.model_dump_json())
        else:
            pictures = (
                f"Pictures: {out / 'index.html'}"
                if out
                else "Add --out DIR for the pictures behind each figure."
            )
            terminal.show(*evaluation_text(report, report.comparison), "", pictures)
