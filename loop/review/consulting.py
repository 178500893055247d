"""A run's side of a review: whether to ask, and how long to wait."""

import math
import shlex
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from loop import terminal
from loop.errors import UsageError, WaitingForReview
from loop.lineage import latest_kept
from loop.pages.exhibits import missed
from loop.records import Answer, Mix
from loop.review.dossier import Dossier
from loop.review.keyboard import is_attended
from loop.review.prompts import ask
from loop.review.question import Question
from loop.run_folder import RunFolder
from loop.stages import load, save
from loop.tables import iteration_text, worst_in_words
from loop.workshop import Purpose, Workshop

_DONE = {
    "accept": "accepted the batch",
    "round": "left this round to optuna",
    "rest": "left the rest to optuna",
    "stop": "stopped the loop",
}


def consult(
    shop: Workshop, waiting: Callable[[], AbstractContextManager[None]], present: Mix, proposal: Mix
) -> Answer | None:
    folder, review, history = shop.folder, shop.config.review, shop.folder.history()
    dossier = Dossier(folder, len(history))
    if not (answer := dossier.answer()):
        if folder.handed_over.exists() or (review.when == "stalled" and history[-1].accepted):
            return None
        with shop.clock.doing("review"):
            if not dossier.question_file.exists():
                dossier.open(_question(shop, present, proposal))
            if not is_attended() and not review.timeout_minutes:
                raise unanswered(dossier, folder)
            with waiting():
                answer = _awaited(dossier, folder, 60 * (review.timeout_minutes or math.inf))
    if answer.action == "rest":
        folder.handed_over.touch()
    note = f": {answer.note}" if answer.note else ""
    terminal.say(f"Before iteration {len(history)}, {answer.by} {_DONE[answer.action]}{note}")
    return answer


def unanswered(dossier: Dossier, folder: RunFolder) -> WaitingForReview:
    command = f"crackloop review {shlex.quote(str(folder.root))}"
    return WaitingForReview(
        f"\nWaiting for review. The page for the engineer: {dossier.page}\n"
        f"Answer in a terminal: {command}\nOr edit {dossier.proposal}, and add --accept."
    )


def _awaited(dossier: Dossier, folder: RunFolder, patience_s: float) -> Answer:
    """From this terminal, or from `crackloop review` in another."""
    with suppress(TimeoutError):
        if is_attended():
            try:
                return ask(dossier, patience_s)
            except UsageError as error:
                terminal.say(str(error))
            except EOFError:
                pass
        if math.isinf(patience_s):
            raise unanswered(dossier, folder)
        terminal.say(f"{unanswered(dossier, folder)}\noptuna takes over in {patience_s / 60:g} minutes.")
        deadline = time.monotonic() + patience_s
        while not dossier.answer_file.exists() and time.monotonic() < deadline:
            time.sleep(0.3)
    if not (answer := dossier.answer()):
        # Changes that nobody confirmed are not taken.
        answer = Answer(action="round", mix=dossier.question.proposal, by="the time-out")
        save(dossier.answer_file, answer)
    return answer


def _question(shop: Workshop, present: Mix, proposal: Mix) -> Question:
    """Like any tuner, the engineer sees the tuning photos only."""
    history = shop.folder.history()
    base, seed = shop.folder.iteration(latest_kept(history).index), shop.seed(len(history), Purpose.BATCH)
    return Question(
        index=len(history),
        caveat=shop.config.caveat,
        standing=list(map(iteration_text, history)),
        worst=worst_in_words(shop.assessor.score(base, "tuning")),
        missed=missed(shop.assessor.tally(base, "tuning")),
        present=present,
        proposal=proposal,
        earlier=[load(shop.folder.iteration(each.index).decision, Mix) for each in history],
        groups=shop.stock.groups(seed),
        seed=seed,
    )
