"""`crackloop predict`: ranks a folder of photos by their surest crack."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from evaluator.boxes import Boxes, Floats, as_boxes
from evaluator.datasets.header import read_header
from evaluator.datasets.listing import Listing
from evaluator.errors import DataError, Remarks
from evaluator.names import Names
from evaluator.photo import Photo
from evaluator.predictions import Detections, predictions_json
from evaluator.tables import write_table
from evaluator.text import printable
from loop import terminal
from loop.config import usable_cores
from loop.errors import UsageError
from loop.field.model import FieldModel
from loop.pages.writing import write_page

_OVERLAY_PX = 1000, 2000  # it is as large as the photo was decoded, within these
_MOST_THREADS = 16  # each holds a photo in memory


@dataclass(frozen=True)
class Screened:
    photo: Photo
    found: Detections  # all, the surest first
    cracks: int  # of these, at the confidence
    overlay: str = ""  # within the results

    @property
    def best(self) -> float:
        return float(self.found.scores.max(initial=0))


def unlabelled(path: Path) -> Photo:
    """Upright, as people see it."""
    header = read_header(path)
    width, height = header.size[::-1] if header.orientation >= 5 else header.size
    return Photo(path.stem, path, width, height, as_boxes([]), capture=header.capture)


def listed_photos(source: Path, out: Path, remarks: Remarks) -> list[Path]:
    source = source.expanduser().absolute()
    if not source.exists():
        raise DataError(f"{source}: no such folder or photo")
    if out.resolve().is_relative_to(source.resolve()):
        raise UsageError(f"{out}: lies among the photos, which are never written to; choose another place")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(f"{out}: already holds files; choose a new or empty folder")
    if not (paths := sorted(Listing(source, (), remarks).pictures()) if source.is_dir() else [source]):
        raise DataError(f"{source}: holds no JPEG, PNG, BMP, TIFF or WebP photo")
    return paths


def screen(
    model: FieldModel, paths: Sequence[Path], out: Path, confidence: float, remarks: Remarks
) -> list[Screened]:
    """An unreadable photo stops nothing, and is left in the remarks."""
    (out / "overlays").mkdir(parents=True, exist_ok=True)
    work, names = partial(_screened, model, out, confidence), Names(paths)
    pool, results = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)), []
    try:
        with terminal.progress("Screening", len(paths)) as advance:
            for each in pool.map(
                partial(remarks.attempt, work), paths, map(names.shortest, paths), range(len(paths))
            ):
                results += [each] if each else []
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    results.sort(key=lambda each: -each.best)
    ranked = [
        _renamed(each, out, f"{rank:0{len(str(len(paths)))}d}") for rank, each in enumerate(results, start=1)
    ]
    _write_tables(ranked, out)
    (out / "predictions.json").write_bytes(predictions_json({each.photo.id: each.found for each in ranked}))
    write_page(
        "screening.html",
        out / "index.html",
        flagged=[each for each in ranked if each.cracks],
        count=len(ranked),
        confidence=confidence,
        problems=[*sorted(remarks.problems), *remarks.notes],
    )
    return ranked


def _screened(
    model: FieldModel, out: Path, confidence: float, path: Path, name: str, number: int
) -> Screened:
    photo = replace(unlabelled(path), id=name)
    found = model.detect(photo, pixels := model.pixels(photo, _OVERLAY_PX[0]))
    if not (cracks := int((found.scores >= confidence).sum())):
        return Screened(photo, found, 0)
    pixels = pixels.reduce(-(-max(pixels.size) // _OVERLAY_PX[1]))
    _draw(pixels, found.boxes[:cracks] * pixels.width / photo.width, found.scores[:cracks])
    pixels.save(out / (overlay := f"overlays/.{number}.jpg"), quality=88)
    return Screened(photo, found, cracks, overlay)


def _draw(picture: Image.Image, boxes: Boxes, scores: Floats) -> None:
    pen, width = ImageDraw.Draw(picture), max(1, round(max(picture.size) / 350))
    for (left, top, right, bottom), score in zip(boxes.tolist(), scores.tolist(), strict=True):
        pen.rectangle((left, top, right, bottom), outline="red", width=width)
        corner = left + 2 * width, top + width
        pen.text(corner, f"{score:.2f}", "white", font_size=8 + 4 * width, stroke_width=1, stroke_fill="red")


def _renamed(each: Screened, out: Path, rank: str) -> Screened:
    """So that a file browser shows the overlays in order."""
    if not each.overlay:
        return each
    stem = re.sub(r"[^\w.-]", "_", each.photo.id)[-50:]
    (out / each.overlay).rename(out / (overlay := f"overlays/{rank}_{stem}.jpg"))
    return replace(each, overlay=overlay)


def _write_tables(ranked: Sequence[Screened], out: Path) -> None:
    write_table(
        out / "photos.csv",
        ["rank", "photo", "flagged", "cracks", "score", "latitude", "longitude", "time", "overlay", "path"],
        (
            [
                rank,
                each.photo.id,
                "yes" if each.cracks else "no",
                each.cracks,
                round(each.best, 4),
                *(np.round(place, 7).tolist() if (place := each.photo.capture.place_deg) else ("", "")),
                each.photo.capture.time or "",
                each.overlay,
                printable(str(each.photo.path)),
            ]
            for rank, each in enumerate(ranked, start=1)
        ),
    )
    write_table(
        out / "cracks.csv",
        ["photo", "score", "left", "top", "right", "bottom"],
        (
            [each.photo.id, round(float(each.found.scores[at]), 4), *each.found.boxes[at].round(1).tolist()]
            for each in ranked
            for at in range(each.cracks)
        ),
    )


def predict(source: Path, photos: Path, out: Path, confidence: float | None) -> str:
    """Returns the outcome in words. Photos that could not be read are raised after the rest is written."""
    paths = listed_photos(photos, out, remarks := Remarks())
    if source.suffix.lower() == ".onnx":
        model = FieldModel(source)
    else:
        from loop.field.exporting import field_model  # its imports would slow the start in the field

        model = field_model(source)
    confidence = model.card.confidence if confidence is None else confidence
    ranked = screen(model, paths, out, confidence, remarks)
    terminal.note(*remarks.notes)
    outcome = (
        f"{sum(each.cracks > 0 for each in ranked)} of {len(ranked)} photos are flagged, "
        f"as {model.card.scale} and at a confidence of {confidence:.2f}; see {out / 'index.html'}"
    )
    if remarks.problems:
        raise DataError(f"{outcome}. These were not screened:", *sorted(remarks.problems))
    return outcome
