"""The dialogue in a terminal."""

from collections.abc import Sequence
from itertools import count

from rich.table import Column, Table

from evaluator.text import folded
from generator.errors import RequestError
from loop import terminal
from loop.differences import Setting, changes, scene_words, settings
from loop.errors import UsageError
from loop.records import Answer
from loop.review.dossier import Dossier
from loop.review.edits import EXAMPLES
from loop.review.keyboard import next_line
from loop.review.question import Question
from loop.tables import with_caveat

_ACTIONS = dict.fromkeys(("", "accept", "yes", "y", "ok"), "accept")
_ACTIONS |= {"optuna": "round", "optuna rest": "rest", "stop": "stop"}
_COMMANDS = {
    "Enter, or accept": "renders this batch and trains on it",
    "preview": "renders new previews, in about 10 seconds",
    "show, or show masonry": "the changes; or every value of a surface, with its meaning",
    "optuna, or optuna rest": "leaves this round, or all that are left, to the automatic search",
    "stop": "ends the loop, and scores the result",
    "later": "leaves the run waiting; your changes are kept",
}
_print = terminal.console.print


def ask(dossier: Dossier, patience_s: float) -> Answer:
    """Stores the answer. Raises EOFError if it is put off, and TimeoutError if nobody types."""
    question, draws = dossier.question, count(1)
    _introduce(question, dossier)
    while True:
        _print("\nEnter accepts; `help` lists the rest> ", end="")
        line = next_line(patience_s, dossier.answer_file.exists)
        try:
            draft = dossier.draft(question)  # the file may have been edited meanwhile
            if action := _ACTIONS.get(folded(line)):
                return dossier.settle(question, draft.model_copy(update={"action": action}))
            match folded(line).split():
                case ["help" | "?"]:
                    _help(question)
                case ["later" | "quit" | "exit" | "q"]:
                    raise EOFError
                case ["preview" | "p"]:
                    dossier.preview(question, draft.mix, next(draws))
                    _print(f"Open, or reload: {dossier.page.as_uri()}", soft_wrap=True)
                case ["show"]:
                    _table(changes(question.present, draft.mix))
                case ["show", start]:
                    every = settings(question.present, draft.mix)
                    _table([each for each in every if start == "all" or each.surface.startswith(start)], True)
                case _:
                    if changed := changes(draft.mix, dossier.add(question, line).mix):
                        _table(changed)
                    else:
                        _print("Taken. No value has changed.")
        except (ValueError, RequestError, UsageError) as error:
            _print(f"Not taken: {error}")


def _introduce(question: Question, dossier: Dossier) -> None:
    mix = dossier.draft(question).mix
    dossier.show(question, mix)
    _print(with_caveat(f"\nReview before iteration {question.index}", question.caveat), style="bold")
    _print(*question.standing[-3:], sep="\n")
    _print("\nWhere the detector fails most", style="bold")
    _print(*(f"- {line}" for line in question.worst), sep="\n")
    _print("\nThe proposal for the next batch of rendered images", style="bold")
    _table(changes(question.present, mix))
    _print(f"\nThe missed cracks beside previews: {dossier.page.as_uri()}", soft_wrap=True)
    _print("To change it, type a line such as: masonry thickness 2 to 8 mm")


def _table(rows: Sequence[Setting], meanings: bool = False) -> None:
    headings = "surface", "what", "old", "new", *["meaning"] * meanings
    table = Table(*(Column(each, overflow="fold") for each in headings), box=None, pad_edge=False)
    for each in rows:
        table.add_row(*(each.surface, each.name, each.old, each.new, each.meaning)[: len(headings)])
    _print(table if rows else "Nothing to show: it is as in the last batch.")


def _help(question: Question) -> None:
    table = Table("type", "", box=None, pad_edge=False)
    for row in (_COMMANDS | EXAMPLES).items():
        table.add_row(*row)
    _print(table)
    _print(f"Scenes: {', '.join(scene_words(question.proposal).values())}.")
    _print(f"Groups of crack lines: {', '.join(question.groups) or 'none'}.")
