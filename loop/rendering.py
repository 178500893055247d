"""Batches, with a progress bar."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from evaluator.sheets import label_sheet, overlay
from evaluator.voc import read_dataset
from generator.batch import render_batch
from generator.parameters import SURFACES, built_in_distributions
from generator.request import Request
from generator.scene import BUILT_IN, load_scene
from loop import terminal
from loop.config import usable_cores
from loop.errors import UsageError
from loop.translation import generator_surface


def render(request: Request, out: Path, workers: int, title: str) -> None:
    with terminal.progress(title, request.count) as advance:
        render_batch(request, out, workers, advance)


def generate(
    out: Path,
    count: int,
    size_px: int,
    seed: int,
    scenes: Sequence[str],
    surfaces: Sequence[str],
    debug: bool,
) -> None:
    """A batch from the default distributions, with a contact sheet."""
    if unknown := [name for name in surfaces if not generator_surface(name)]:
        raise UsageError(f"cannot render {unknown[0]!r}; the surfaces are {', '.join(SURFACES)}")
    wanted = set(map(generator_surface, surfaces or SURFACES))
    try:
        request = Request(
            scenes=tuple(map(load_scene, scenes or BUILT_IN)),
            distributions={name: each for name, each in built_in_distributions().items() if name in wanted},
            count=count,
            size_px=size_px,
            seed=seed,
        )
    except ValidationError as error:
        raise UsageError("\n".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())) from error
    render(request, out, usable_cores(), "Rendering")
    frames = read_dataset(out).photos
    label_sheet(frames).save(out / "sheet.png")
    if debug:
        (out / "debug").mkdir(exist_ok=True)
        for frame in frames:
            overlay(frame, size_px).save(out / "debug" / frame.path.name)
    terminal.say(
        f"{count} frames with {sum(len(each.boxes) for each in frames)} cracks; see {out / 'sheet.png'}"
    )
