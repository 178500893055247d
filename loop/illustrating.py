"""Stores the report's pictures, so that it can be written without the photos."""

from collections.abc import Sequence

from loop.lineage import champion_of, latest_kept
from loop.pages.exhibits import lost_by, missed, of_batch
from loop.pages.report import Pair, changed_cracks, looks
from loop.records import Iteration
from loop.stages import once
from loop.workshop import Workshop


def illustrate(shop: Workshop, history: Sequence[Iteration]) -> None:
    """From mined photos only: nobody should steer by pictures of the sealed ones."""
    folder, tally, index = shop.folder, shop.assessor.tally, champion_of(history).index
    champion, control, batches = (
        folder.iteration(index),
        folder.control(index),
        latest_kept(history).training.batches,
    )

    def real_and_rendered() -> Pair:
        rendered = [each for batch in folder.batches(batches)[-1:] for each in of_batch(batch)]
        return Pair(first=missed(tally(champion, "mined")), second=rendered)

    def gained_and_lost() -> Pair:
        ours, theirs = tally(champion, "mined"), tally(control, "mined")
        return Pair(first=lost_by(theirs, ours, "lime"), second=lost_by(ours, theirs, "red"))

    once(looks(folder, history), Pair, real_and_rendered)
    if champion != control and control.weights.exists():
        once(changed_cracks(folder, history), Pair, gained_and_lost)
