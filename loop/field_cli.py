"""The commands that use a trained model. Each imports what it needs, so that `--help` answers at once."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from loop.exit_status import exit_status

app = typer.Typer()


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A run, an iteration's weights.pt, or an exported .onnx file.")],
    photos: Annotated[Path, Argument(help="A folder, with its subfolders; or one photo.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    confidence: Annotated[
        float | None, Option(min=0.001, max=1, help="Default: the best on the mined photos.")
    ] = None,
) -> None:
    """Screen photos for cracks, and rank them."""
    with exit_status():
        from loop.field import screening

        print(screening.predict(model, photos, out, confidence))


@app.command()
def export(
    model: Annotated[Path, Argument(help="A run, or an iteration's weights.pt.")],
    out: Annotated[Path, Option(metavar="FILE", help="A new .onnx file.")] = Path("model.onnx"),
) -> None:
    """Write a model for the field as ONNX, checked against the original."""
    with exit_status():
        from loop.field.exporting import export_model

        print(f"Wrote {out}; {export_model(model, out)}.")
