"""The files of one review."""

import getpass
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluator.text import MOST_LABEL_BYTES, read_text
from generator.errors import RequestError
from generator.files import whole_file
from generator.request import Request
from loop import terminal
from loop.config import usable_cores
from loop.differences import settings
from loop.errors import UsageError
from loop.pages.exhibits import Exhibit, by_surface, of_batch
from loop.pages.writing import write_page
from loop.records import Answer, Fit, Mix, Record
from loop.rendering import Stock, render, seen_from
from loop.review.edits import EXAMPLES, edited, proposal_lines
from loop.review.question import Question
from loop.run_folder import RunFolder
from loop.stages import load, save

_FRAMES = 8  # of each surface: two walls, each in its own weather
_LEAST_PX, _MOST_PX = 192, 384  # large enough to judge, and rendered within about ten seconds
_HEADING = """The proposal for iteration {index}. Change any line, or add some. Later lines win.
Then: crackloop review RUN (add --accept to go on without the prompts)
For example:
"""


class _Previews(Record):
    mix: Mix
    frames: list[Exhibit]


class Dossier:
    def __init__(self, folder: RunFolder, index: int) -> None:
        self._folder, root = folder, folder.reviews / f"{index:02d}"
        self.question_file, self.answer_file = root / "question.json", root / "answer.json"
        self.proposal, self.page, self._previews = (
            root / "proposal.txt",
            root / "review.html",
            root / "previews.json",
        )

    @property
    def question(self) -> Question:
        return load(self.question_file, Question)

    def answer(self) -> Answer | None:
        return load(self.answer_file, Answer) if self.answer_file.exists() else None

    def open(self, question: Question) -> None:
        """The question is stored last, for it marks the others as whole."""
        examples = [f"  {line:<32} {meaning}" for line, meaning in EXAMPLES.items()]
        comments = [f"# {line}" for line in (*_HEADING.format(index=question.index).splitlines(), *examples)]
        if not self.proposal.exists():
            self._write([*comments, *proposal_lines(question)])
        try:
            self.preview(question, question.proposal)
        except RequestError as error:
            terminal.note(f"the proposal cannot be rendered: {error}")
            self.show(question, question.proposal)
        save(self.question_file, question)

    def draft(self, question: Question, *more: str) -> Answer:
        """The proposal as its file now has it. A surface that nothing can crack any more is off."""
        answer, problems = Answer(mix=question.proposal), []
        for number, line in enumerate(self._lines(), start=1):
            try:
                answer = edited(answer, line, question)
            except ValueError as error:
                problems.append(f"{self.proposal}, line {number}: {error}")
        if problems:
            raise UsageError("\n".join(problems[:20]))
        for line in more:
            answer = edited(answer, line, question)
        scenes = self._request(question, answer.mix, Path()).scenes
        for surface in answer.mix.distributions:
            if not any(scene.lines_on(surface) for scene in scenes):
                answer = edited(answer, f"{surface} off", question)
        if not any(each.weight for each in answer.mix.distributions.values()):
            cause = "at least one surface must stay on, with a scene and a group that crack it"
            raise UsageError(cause if more else f"{self.proposal}: {cause}")
        return answer

    def add(self, question: Question, line: str) -> Answer:
        """A typed line goes into the file at once, so that no end of input loses it."""
        answer = self.draft(question, line)
        self._write([*self._lines(), line])
        self.show(question, answer.mix)
        return answer

    def preview(self, question: Question, mix: Mix, draw: int = 0) -> None:
        """Another `draw` shows other walls."""
        with TemporaryDirectory(prefix="crackloop-") as scratch:
            request = self._request(question, mix, batch := Path(scratch).resolve())
            request = request.model_copy(update={"seed": request.seed + draw})
            render(
                request, batch, usable_cores(self._folder.required().config.cores), "Rendering the previews"
            )
            save(self._previews, _Previews(mix=mix, frames=of_batch(batch)))
        self.show(question, mix)

    def show(self, question: Question, mix: Mix) -> None:
        previews = load(self._previews, _Previews) if self._previews.exists() else None
        write_page(
            "review.html",
            self.page,
            run=self._folder.root.name,
            question=question,
            settings=settings(question.present, mix),
            rows=by_surface(question.missed, previews.frames if previews else []),
            stale=bool(previews and previews.mix != mix),
            examples=EXAMPLES,
        )

    def settle(self, question: Question, answer: Answer) -> Answer:
        """A mix is taken only once it has rendered, since the run would be stuck on one that cannot."""
        needs_proof = answer.action == "accept" or (
            answer.action != "stop" and answer.mix != question.proposal
        )
        if needs_proof and not (
            self._previews.exists() and load(self._previews, _Previews).mix == answer.mix
        ):
            self.preview(question, answer.mix)
        save(self.answer_file, answer := answer.model_copy(update={"by": answer.by or _login()}))
        return answer

    def _request(self, question: Question, mix: Mix, batch: Path) -> Request:
        """Of the previews."""
        folder, even = self._folder, mix.even().model_copy(update={"undamaged_share": 0})
        size_px = min(max(folder.required().config.size_px, _LEAST_PX), _MOST_PX)
        count = _FRAMES * max(1, sum(each.weight > 0 for each in mix.distributions.values()))
        textures = seen_from(batch, load(folder.fit, Fit).textures, folder.textures)
        return load(folder.scenes, Stock).request_for(even, count, size_px, question.seed, textures)

    def _lines(self) -> list[str]:
        return read_text(self.proposal, MOST_LABEL_BYTES).splitlines() if self.proposal.exists() else []

    def _write(self, lines: list[str]) -> None:
        with whole_file(self.proposal) as out:
            out.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _login() -> str:
    try:
        return getpass.getuser()
    except KeyError:  # as in a container
        return f"user {os.getuid()}"
