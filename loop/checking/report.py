"""Runs a check, and tells what it finds."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType

from evaluator.errors import DataError
from evaluator.mining.bootstrap import FEWEST_GROUPS
from evaluator.mining.wording import figure
from generator.errors import RequestError
from loop import terminal
from loop.checking.checkup import TINY_PX, Checkup, check_data
from loop.checking.needs import Needs, measure_needs
from loop.config import Config
from loop.errors import UsageError
from loop.evaluation_text import table

_MOST_LISTED = 20


def check(config: Config, predictions: Path | None, data_only: bool, as_json: bool) -> None:
    """The part on the photos is shown at once, for the machine's takes a while."""
    checkup, survey = check_data(config, predictions)
    if not as_json:
        terminal.show(*_data_text(checkup))
    if not data_only and not checkup.problems:
        try:
            with terminal.progress("Timing this machine"):
                needs = measure_needs(config, survey)
        except (UsageError, RequestError) as error:
            checkup.problems.append(str(error))
        else:
            checkup = checkup.model_copy(update={"machine": needs})
            if needs.disk_needed_gb > needs.disk_free_gb:
                checkup.problems.append(
                    f"{Path.cwd()}: has less disk free than the {needs.disk_needed_gb:.1f} GB needed"
                )
    if as_json:
        print(checkup.model_dump_json())
    elif checkup.machine:
        terminal.show("", *_machine_text(checkup.machine))
    if checkup.problems:
        raise DataError(*checkup.problems)
    if not as_json:
        terminal.show("", "No problems.")


def _data_text(checkup: Checkup) -> Iterator[RenderableType]:
    yield from (f"{path}: {kind}" for path, kind in checkup.formats.items())
    yield f"{checkup.images} photos in {checkup.groups} groups, with {checkup.boxes} cracks"
    if checkup.images:
        yield from ("", *_slice_text(checkup), "")
        gain = f"about {checkup.smallest_gain:.2f} AP50" if checkup.smallest_gain else "none"
        few = "" if checkup.smallest_gain else f", for under {FEWEST_GROUPS} of their groups have cracks"
        yield f"Smallest gain that the sealed photos can show: {gain}{few}"
    if sizes := checkup.box_sizes:
        low, middle, high = sizes.percentiles.values()
        yield f"Scale: {checkup.scale}"
        yield f"Training boxes at that scale: {middle:.0f} px long, and nine in ten {low:.0f} to {high:.0f}"
        if sizes.tiny:
            yield f"{sizes.tiny} are under {TINY_PX} px, and hard to find: raise size_px or lower scale"
        if sizes.longer_than_a_tile:
            yield f"{sizes.longer_than_a_tile} outgrow a tile, so some tiles get a box without its crack"
    yield from (f"Note: {note}" for note in checkup.notes)
    for each in checkup.moved[:_MOST_LISTED]:
        origin = each.split or "its stored role"
        yield f"Moved: {each.image}, from {origin} to {each.role}, with the group {each.group}"
    if len(checkup.moved) > _MOST_LISTED:
        yield f"and {len(checkup.moved) - _MOST_LISTED} more, which --json lists"


def _slice_text(checkup: Checkup) -> Iterator[RenderableType]:
    mined = any(each.recoverable_ap50 is not None for each in checkup.slices)
    rows = table(
        "slice", *checkup.roles, "cracks", "mined groups\nwith cracks", *["AP50 to\nrecover"] * mined
    )
    rows.add_row("all", *map(str, (*checkup.roles.values(), checkup.boxes)))
    for each in checkup.slices:
        counts = *each.images.values(), each.boxes, each.mined_groups
        rows.add_row(each.name, *map(str, counts), *[figure(each.recoverable_ap50)] * mined)
    yield rows
    if small := [each.name for each in checkup.slices if each.boxes and not each.can_steer]:
        yield f"Too small to steer by, with under {FEWEST_GROUPS} mined groups: {'; '.join(small)}"
    for each in checkup.slices:
        if each.not_rendered and (each.recoverable_ap50 if mined else each.boxes):
            yield f"No scene renders {each.name}: {each.not_rendered}"


def _machine_text(needs: Needs) -> Iterator[str]:
    stages = ", ".join(f"{stage} {60 * hours:.0f}" for stage, hours in needs.hours_by_stage.items())
    yield f"Machine: {needs.cores} cores, {needs.memory_gb:.0f} GB of memory; trains on {needs.device}"
    yield f"Disk: about {needs.disk_needed_gb:.2g} GB needed, {needs.disk_free_gb:.0f} GB free here"
    yield f"Time: about {needs.hours:.2g} hours if every challenger is kept (minutes: {stages})"
