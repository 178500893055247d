"""Frees the disk of batches and weights that nothing will build on."""

from collections.abc import Sequence

from generator.output import BatchFolder
from loop.control import best_real_only
from loop.lineage import champion_of, latest_kept
from loop.records import Iteration
from loop.workshop import Workshop


def prune(shop: Workshop, history: Sequence[Iteration]) -> None:
    """Records, figures and pictures stay, and so does any file that the run did not make."""
    ends = champion_of(history), latest_kept(history)
    models = {0, best_real_only(shop, history), *(each.index for each in ends)}
    batches = {index for each in ends for index in each.training.batches}
    for index in range(1, len(history)):
        if index not in batches:
            BatchFolder(shop.folder.iteration(index).batch).remove_frames()
        if index not in models:
            for model in (shop.folder.iteration(index), shop.folder.control(index)):
                model.weights.unlink(missing_ok=True)
                model.exported.unlink(missing_ok=True)
