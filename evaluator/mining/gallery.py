"""A folder in which every figure of an evaluation leads to its pictures."""

import html
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from evaluator.boxes import Window
from evaluator.mining import cases
from evaluator.mining.cases import Case
from evaluator.mining.faults import FAULTS
from evaluator.mining.matching import NOBODY
from evaluator.mining.scores import Evaluation, Score
from evaluator.mining.screening import Screening
from evaluator.mining.suspects import suspect_score, suspects
from evaluator.mining.tally import EVERYTHING, Tally
from evaluator.mining.wording import with_interval
from evaluator.photo import Photo
from evaluator.sheets import TILE_PX, TILES, overlay, sheet
from evaluator.tables import write_table

WORST = "worst.jpg"
_LEGEND = "red: lost crack    yellow: wrong prediction    green: found crack    blue: its prediction"
_MOST_SLICES = 60
_CLOSE_UP_PX = 768  # a small box in a larger photo than this is shown with its surroundings only


@dataclass(frozen=True)
class _Page:
    file: str
    title: str
    cases: Sequence[Case]


def write_gallery(
    tally: Tally, evaluation: Evaluation, folder: Path, title: str, baseline: Tally | None = None
) -> None:
    pages = list(_pages(tally, evaluation))
    if baseline:
        lost, gained = cases.changed(tally, baseline, TILES), cases.changed(baseline, tally, TILES)
        pages += [_Page("lost.jpg", "Cracks that only the other detector finds", lost)]
        pages += [_Page("gained.jpg", "Cracks that only this detector finds, with the other's error", gained)]
    pages = [page for page in pages if page.cases or page.file == WORST]
    least, views = suspect_score(tally), list({_view(tally, case) for page in pages for case in page.cases})
    with ThreadPoolExecutor(4) as pool:
        drawn = dict(zip(views, pool.map(lambda each: _drawn(tally, least, *each), views), strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    for page in pages:
        firsts = {_view(tally, case): case for case in reversed(page.cases)}  # a picture shows all its errors
        shown = [case for case in page.cases if firsts[_view(tally, case)] is case]
        tiles = [(_caption(tally, case), drawn[_view(tally, case)]) for case in shown]
        heading = [page.title, f"{_LEGEND}    (confidence {tally.confidence:.2f})"]
        sheet(tiles, heading).save(folder / page.file, quality=88, subsampling=0)
    _write_cases(folder / "errors.csv", tally, cases.worst(tally.slice(EVERYTHING)))
    _write_cases(folder / "possibly_missing_labels.csv", tally, cases.of_detections(tally, suspects(tally)))
    # Last and in one move: the page marks the gallery as whole.
    (draft := folder / ".index.html").write_text(_index(title, pages), encoding="utf-8", errors="replace")
    draft.replace(folder / "index.html")


def _pages(tally: Tally, evaluation: Evaluation) -> Iterator[_Page]:
    whole = tally.slice(EVERYTHING)
    yield from _slice_pages(tally, evaluation, WORST.removesuffix(".jpg"))
    for fault in FAULTS:
        recoverable = evaluation.recoverable_by_error[fault.key]
        title = f"{fault.words.capitalize()}: {evaluation.errors[fault.key]}; AP50 to recover "
        title += with_interval(recoverable.ap50, recoverable.interval)
        yield _Page(f"{fault.key}.jpg", title, cases.worst(whole, TILES, fault))
    title = f"Cracked photos that are not flagged; recall per photo {evaluation.text('photo_recall')}"
    title += f", share to look at {evaluation.text('review_share')}"
    yield _Page("overlooked.jpg", title, cases.overlooked(whole, TILES))
    title = f"False alarms on undamaged photos: {evaluation.text('false_alarms_per_undamaged_photo')} a photo"
    yield _Page("undamaged.jpg", title, cases.of_detections(tally, Screening(whole).alarms[:TILES]))
    yield _Page(
        "possibly_missing_labels.jpg",
        "Possibly missing labels",
        cases.of_detections(tally, suspects(tally)[:TILES]),
    )
    for rank, score in enumerate(evaluation.slices[:_MOST_SLICES], start=1):
        yield from _slice_pages(tally, score, f"slice_{rank:02d}")


def _slice_pages(tally: Tally, score: Score, stem: str) -> Iterator[_Page]:
    part, name = tally.slice(score.key), score.name if score.kind == "all" else f"{score.name} ({score.kind})"
    title = f"{name}: AP50 {score.text('ap50')}; to recover {score.text('recoverable_ap50')}"
    yield _Page(f"{stem}.jpg", title, cases.worst(part, TILES))
    if finding := score.finding:
        title = f"{name}: {finding.sentence} ({finding.limits})"
        yield _Page(f"{stem}_finding.jpg", title, cases.worst(part, TILES, finding=finding))


def _view(tally: Tally, case: Case) -> tuple[int, Window]:
    return case.photo, around(tally.matches[case.photo].photo, case.box)


def around(photo: Photo, box: Sequence[float]) -> Window:
    near, far, size = np.array(box[:2]), np.array(box[2:]), np.array([photo.width, photo.height])
    side = max(1.5 * (far - near).max(), TILE_PX)
    if photo.long_side <= max(_CLOSE_UP_PX, 2 * side):
        return photo.whole
    # Within the closest copy that holds the box, so that the photo is not decoded again.
    piece = photo.closest_piece(box)
    low, high = np.reshape(piece.window if piece else photo.whole, (2, 2))
    sides = np.minimum(side, np.minimum(size, high - low)).astype(int)
    left, top = np.clip((near + far - sides) / 2, low, high - sides).astype(int).tolist()
    return left, top, left + int(sides[0]), top + int(sides[1])


def _drawn(tally: Tally, suspect: float, photo: int, window: Window) -> Image.Image:
    match, faults = tally.matches[photo], tally.faults[photo]
    found, truth = match.detections, match.photo.boxes
    sure = found.scores >= tally.confidence
    suspected = (match.owners == NOBODY) & (found.scores >= suspect)
    layers = {
        "deepskyblue": found.boxes[sure & match.right],
        "yellow": found.boxes[sure & ~match.right | suspected],
        "lime": truth[faults.boxes == 0],
        "red": truth[faults.boxes > 0],
    }
    return overlay(match.photo, TILE_PX, layers, window)


def _caption(tally: Tally, case: Case) -> str:
    return f"{case.fault.words}: {tally.matches[case.photo].photo.id}"


def _write_cases(path: Path, tally: Tally, listed: Sequence[Case]) -> None:
    rows = (
        [
            tally.matches[case.photo].photo.id,
            case.fault.key,
            *case.tags,
            *(round(edge, 1) for edge in case.box),
            round(float(case.score), 4) if np.isfinite(case.score) else "",
        ]
        for case in listed
    )
    write_table(
        path, ["photo id", "error", "structure", "surface", "left", "top", "right", "bottom", "score"], rows
    )


def _index(title: str, pages: Sequence[_Page]) -> str:
    items = (f'<li><a href="{page.file}">{html.escape(page.title)}</a></li>' for page in pages)
    links = "\n".join(items)
    return f"""<!doctype html>
<meta charset="utf-8"><title>{html.escape(title)}</title>
<body style="font: 16px/1.6 sans-serif; margin: 2em">
<h1>{html.escape(title)}</h1>
<p>Each line opens its worst cases. 95% intervals are in brackets. Every case is in
<a href="errors.csv">errors.csv</a> and
<a href="possibly_missing_labels.csv">possibly_missing_labels.csv</a>.</p>
<ul>
{links}
</ul>
<img src="{WORST}" alt="The worst cases" style="max-width: 100%">
"""
