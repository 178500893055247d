"""The `crackloop` command. Each function imports what it needs, so that `--help` answers at once."""

import json
import sys
import time
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from loop import data_cli, field_cli, scene_cli
from loop.data_cli import ConfigFile, Data, Json, Preset, Settings
from loop.exit_status import exit_status

app = typer.Typer(
    help="Improves a crack detector in a closed loop with targeted Blender renders.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(data_cli.app)
app.add_typer(field_cli.app)
app.add_typer(scene_cli.app, name="scene")
Textures = Annotated[Path | None, Option(metavar="DIR", help="Photo textures, as SURFACE/NAME/ folders.")]
Notify = Annotated[str | None, Option(metavar="COMMAND", help="Run when it ends, fails or waits.")]
Run = Annotated[Path, Argument(metavar="RUN", help="The run folder.")]


@app.command()
def run(
    out: Annotated[Path, Option(metavar="RUN", help="The run folder. A run that is already there goes on.")],
    config: ConfigFile = None,
    data: Data = None,
    preset: Preset = None,
    tuner: Annotated[str | None, Option(help="optuna (the default), manual or none.")] = None,
    iterations: Annotated[int | None, Option(help="Challengers after the real-only iteration 0.")] = None,
    hours: Annotated[float | None, Option(help="Work no longer, final scores included.")] = None,
    notify: Notify = None,
    earlier: Annotated[
        Path | None,
        Option("--from", metavar="RUN", help="Start from this run's champion, batches and roles."),
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Render and try on this Ray cluster.")
    ] = None,
    seed: Annotated[int | None, Option(help="Seeds training, tuning and rendering.")] = None,
    textures: Textures = None,
    settings: Settings = None,
) -> None:
    """Start a run, or resume the one in RUN."""
    began = time.monotonic()
    with exit_status():
        from loop import running
        from loop.run_folder import RunFolder

        options: dict[str, object] = {"data": data, "tuner": tuner, "iterations": iterations, "seed": seed}
        options |= {"hours": hours, "from_run": earlier, "cluster": cluster}
        options["render"] = textures and {"textures": textures}
        folder = RunFolder(out)
        running.run_in(
            folder, running.config_for(folder, preset, config, options, settings or ()), notify, began
        )


@app.command()
def review(
    folder: Run,
    accept: Annotated[
        bool, Option("--accept", help="Take the proposal file as it is, without prompts.")
    ] = False,
    by: Annotated[str | None, Option(metavar="NAME", help="Who decides. Default: the login name.")] = None,
    note: Annotated[str | None, Option(help="Logged with the decision.")] = None,
    notify: Notify = None,
) -> None:
    """Answer the question that a run waits on, and let it go on."""
    with exit_status():
        from loop.review.answering import answer_open_question
        from loop.run_folder import RunFolder
        from loop.status import is_held

        answer_open_question(found := RunFolder(folder), accept, by, note)
    if is_held(found.root):
        print("The run goes on where it was started.", file=sys.stderr)
    else:
        run(folder, notify=notify)


@app.command()
def report(
    folder: Run,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: RUN/report.html.")] = None,
) -> None:
    """Write a run's report, as one HTML file that needs nothing else."""
    with exit_status(needs_libraries=False):
        from loop.pages.report import report_on

        print(report_on(folder, out))


@app.command()
def status(run: Run, as_json: Json = False) -> None:
    """Show where a run stands, also while it runs."""
    with exit_status(needs_libraries=False):
        from loop.status import run_status, status_lines

        found = run_status(run.expanduser())
        print(json.dumps(found, indent=1) if as_json else "\n".join(status_lines(found)))


@app.command()
def compare(
    out: Annotated[Path, Option(metavar="DIR", help="A comparison that is already there goes on.")],
    config: ConfigFile = None,
    data: Data = None,
    preset: Preset = None,
    only: Annotated[
        list[str] | None,
        Option(help="loop, untuned, control, synthetic, architectures or expansions; repeatable."),
    ] = None,
    seeds: Annotated[int | None, Option(min=1, help="Runs of each loop. Default: 3.")] = None,
    steps: Annotated[int | None, Option(min=1, help="Of each training outside a loop.")] = None,
    model: Annotated[list[str] | None, Option(help="In place of YOLOv8, v9 and v10; repeatable.")] = None,
    search: Annotated[
        int | None, Option(min=1, help="Trainings of each architecture, for optuna to tune its settings.")
    ] = None,
    textures: Textures = None,
    settings: Settings = None,
) -> None:
    """Run the paper's experiments on your photos, and tabulate them."""
    with exit_status():
        from loop.comparing import comparison
        from loop.comparing.plan import ComparisonFolder, planned
        from loop.config_layers import build_config

        stored = (folder := ComparisonFolder(out)).stored()
        options: dict[str, object] = {"data": data, "render": textures and {"textures": textures}}
        built = build_config(stored.config if stored else None, preset, config, options, settings or ())
        plan = planned(stored, built, only, model, seeds=seeds, steps=steps, search_trials=search)
        comparison.compare(plan, folder)
        print(folder.table.read_text(encoding="utf-8"))


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="RUN", help="The run folder.")] = Path("runs/demo"),
    settings: Settings = None,
) -> None:
    """Run the whole loop offline, on a rendered stand-in survey."""
    print("The demo's survey is rendered. Its scores say nothing about real photos.", file=sys.stderr)
    run(out, preset="demo", settings=settings)
    print("Compare the iterations with: crackloop ui", file=sys.stderr)


@app.command()
def ui(
    mlruns: Annotated[Path, Option(help="The folder that holds mlflow.db.")] = Path("mlruns"),
    port: Annotated[int, Option(min=1, max=65535)] = 5000,
) -> None:
    """Serve MLflow's web interface on this machine."""
    with exit_status(needs_libraries=False):
        from loop.tracking.store import serve_ui

        serve_ui(mlruns, port)


@app.command()
def generate(
    out: Annotated[Path, Option(metavar="DIR", help="An empty folder, or a stopped batch.")],
    count: Annotated[int, Option(help="Frames.")],
    size: Annotated[int, Option(metavar="PX", help="Width of the frames.")] = 512,
    seed: int = 0,
    scene: Annotated[
        list[str] | None, Option(help="building, bridge, a family or a scene file; repeatable.")
    ] = None,
    surface: Annotated[list[str] | None, Option(help="Only this surface; repeatable.")] = None,
    textures: Textures = None,
    formats: Annotated[list[str] | None, Option("--format", help="Also coco or yolo; repeatable.")] = None,
    debug: Annotated[bool, Option("--debug", help="Also write each frame with its boxes and masks.")] = False,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A render.* or distributions.* key.")
    ] = None,
) -> None:
    """Render a labelled batch, without the loop."""
    with exit_status():
        from loop import generating

        config = generating.batch_config(count, scene, textures, surface or (), settings or ())
        generating.generate(config, out, size, seed, formats or (), debug)
