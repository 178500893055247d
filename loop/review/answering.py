"""`crackloop review`: answers a run's open question, from outside the run."""

import math

from loop import terminal
from loop.errors import UsageError
from loop.review.consulting import unanswered
from loop.review.dossier import Dossier
from loop.review.keyboard import is_attended
from loop.review.prompts import ask
from loop.run_folder import RunFolder

_PIPE_PATIENCE_S = 3


def answer_open_question(folder: RunFolder, accept: bool, by: str | None, note: str | None) -> None:
    """It also takes back a stop, and a handing over to optuna."""
    if folder.required().config.tuner != "manual":
        raise UsageError(f"{folder.root}: nobody reviews this run; resume it with --tuner manual")
    dossier = Dossier(folder, index := len(folder.history()))
    if (given := dossier.answer()) and given.action == "stop":
        dossier.answer_file.unlink()
    if not dossier.question_file.exists() or dossier.answer() or folder.iteration(index).decision.exists():
        if folder.outcome().status == "finished":
            raise UsageError(f"{folder.root}: is finished; to review more, resume it with a larger budget")
        folder.handed_over.unlink(missing_ok=True)
        terminal.say("No question is open. The run will ask before a later iteration.")
        return
    question = dossier.question
    for line in (f"{word} {' '.join(text.split())}" for word, text in (("by", by), ("note", note)) if text):
        dossier.add(question, line)
    if accept:
        dossier.settle(question, dossier.draft(question))
        return
    try:
        ask(dossier, math.inf if is_attended() else _PIPE_PATIENCE_S)
    except (EOFError, TimeoutError):
        if not dossier.answer():
            raise unanswered(dossier, folder) from None
