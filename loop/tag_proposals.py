"""Writes proposed tags into a table that the user can correct."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from evaluator.datasets.reading import Dataset
from evaluator.datasets.tag_tables import MODEL_LABELLED
from evaluator.photo import Photo
from evaluator.proposing import Proposals, look_of, propose
from evaluator.tables import write_table
from evaluator.vocabulary import KINDS
from loop import terminal
from loop.config import Config, usable_cores
from loop.destinations import require_new
from loop.errors import UsageError
from loop.survey import read_survey


def propose_tags(config: Config, out: Path | None) -> None:
    folder = next((each for each in config.labels.tables if each.is_dir()), Path())
    require_new(out := out or folder / "proposed_tags.csv", config)
    survey = read_survey(config)
    survey.dataset.remarks.raise_problems()
    open_photos = list(
        dict.fromkeys(survey.roles.train + survey.roles.mined)
    )  # nothing is fitted on sealed ones
    tasks = {}
    for kind in KINDS:
        examples = [photo for photo in open_photos if photo.given_tag(kind)]
        untagged = [photo for photo in survey.photos if photo.lacks_tag(kind)]
        if untagged and len({photo.given_tag(kind) for photo in examples}) > 1:
            tasks[kind] = examples, untagged
        elif untagged:
            terminal.note(f"proposing a {kind} takes examples of at least two, on photos that are not sealed")
    if not tasks:
        raise UsageError(
            "nothing to propose: tag a few photos of each kind in a table, and leave the others blank"
        )
    photos = list({photo for task in tasks.values() for some in task for photo in some})
    with terminal.progress("Looking at the photos"), ThreadPoolExecutor(usable_cores(config.cores)) as pool:
        looks = dict(zip(photos, pool.map(look_of, photos), strict=True))
    proposals = {kind: propose(kind, *task, looks) for kind, task in tasks.items()}
    _write(out, proposals, survey.dataset)
    for kind, each in proposals.items():
        tried = (
            ""
            if each.accuracy is None
            else f"; right on {each.accuracy:.0%} of them when their group is left out"
        )
        terminal.say(
            f"{len(each.tags)} photos got a model-labelled {kind}, from {each.examples} examples{tried}."
        )
    used = out.resolve().parent in config.labels.tables
    terminal.say(
        f"{out}: the least sure come first. Correct any" + ("." if used else ", and add it to labels.tables.")
    )


def _write(out: Path, proposals: dict[str, Proposals], dataset: Dataset) -> None:
    def cells(photo: Photo) -> list[object]:
        own = [each.tags.get(photo, ("", None)) for each in proposals.values()]
        marks = [cell for tag, chance in own for cell in (tag, "" if chance is None else round(chance, 2))]
        return [dataset.lasting_name(photo), *(tag for tag, _ in own), *marks]

    def sureness(photo: Photo) -> tuple[float, str]:
        return min(each.tags[photo][1] for each in proposals.values() if photo in each.tags), photo.id

    marks = [heading for kind in proposals for heading in (MODEL_LABELLED.format(kind), f"{kind} confidence")]
    photos = sorted({photo for each in proposals.values() for photo in each.tags}, key=sureness)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_table(out, ["image", *proposals, *marks], map(cells, photos))
