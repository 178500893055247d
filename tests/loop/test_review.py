"""Reviews of a real run: in a terminal, through the proposal file, and by time-out."""

import fcntl
import os
import pty
import select
import shutil
import termios

import pytest

from tests.loop.conftest import QUICK, Desk, in_browser, wait_for
from tests.support import batch_rows

PROMPT = "lists the rest> "
SCRIPT = "<script>document.title = 'ran'</script>"


class Terminal:
    """The command has it as its controlling terminal, as in a shell."""

    def __init__(self, desk, *arguments):
        self._keyboard, own = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), own)
        desk.environment |= {"COLUMNS": "120", "TERM": "xterm"}
        self.process = desk.start(
            *arguments,
            **streams,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(own)

    def read(self):
        """Up to the next prompt, or the end."""
        shown = b""
        while PROMPT.encode() not in shown:
            assert select.select([self._keyboard], [], [], 300)[0], shown
            try:
                shown += os.read(self._keyboard, 4096)
            except OSError:
                os.close(self._keyboard)
                self.process.wait()
                break
        return " ".join(shown.decode().split())

    def type(self, keys):
        os.write(self._keyboard, keys.encode())
        return self.read()


@pytest.fixture(scope="module")
def first_question(tmp_path_factory, data):
    desk = Desk(tmp_path_factory.mktemp("waiting"))
    small = "search.trials=1", "search.frames=4", "score_sealed=false"
    arguments = *QUICK, "--tuner", "manual", "--iterations", 2, *(f"--set={each}" for each in small)
    shown = desk.call("run", "--data", data, "--out", "run", *arguments, status=3).stderr
    assert "review.html" in shown
    assert "proposal.txt" in shown
    return desk


@pytest.fixture
def waiting(first_question, desk):
    shutil.copytree(first_question.run, desk.run)
    return desk


def test_the_page_can_be_mailed_and_shows_tuning_photos_only(first_question, tmp_path):
    assert first_question.read()["status"] == "waiting"
    page = shutil.copy(first_question.run / "reviews/01/review.html", tmp_path / "mailed.html")
    shown = in_browser(page.as_uri(), tmp_path / "profile")
    assert shown.count("<img ") == shown.count('src="data:image/jpeg') > 12
    for expected in (
        "hall @ $5, [old]/new / brick: finds",
        'alt="masonry: val_',
        'alt="masonry: rendered"',
        " mm</td>",
    ):
        assert expected in shown
    assert "test_" not in shown


def test_an_engineer_edits_previews_puts_off_accepts_and_stops(waiting):
    terminal = Terminal(waiting, "review", "run")
    assert "brick: finds" in terminal.read()
    assert "did you mean thickness" in terminal.type("masonry thikness 9\n")
    assert "4 to 15 mm 9.5 mm" in terminal.type("masonry thick 9,5\n")
    assert "at least one surface" in terminal.type("all weight 0\n")
    assert "% off" in terminal.type("bridge off\n").partition("asphalt share")[2]
    page = waiting.run / "reviews/01/review.html"
    assert "from before the latest change" in page.read_text()
    assert "reload" in terminal.type("preview\n")
    assert "from before the latest change" not in page.read_text()
    terminal.type("\x04")
    assert terminal.process.returncode == 3

    terminal = Terminal(waiting, "run", "--out", "run", "--notify", 'echo "$CRACKLOOP_STATUS" >> told')
    assert "9.5 mm" in terminal.read()
    assert waiting.call("status", "run").stdout.startswith("Waiting")
    for line in (
        "plaster off",
        "asphalt off",
        "concrete off",
        "masonry probability 0",
        "by Site A",
        f"note {SCRIPT}",
    ):
        terminal.type(f"{line}\n")
    assert "probability 0" in terminal.type("\n")  # which would leave the run stuck
    terminal.type("masonry probability 50%\n")
    assert "Review before iteration 2" in terminal.type("accept\n")
    assert "The model to use" in terminal.type("stop\n")
    assert terminal.process.returncode == 0
    assert (waiting.root / "told").read_text().split() == ["waiting", "waiting", "finished"]

    batch, decision = waiting.run / "iterations/01/batch", waiting.read("iterations/01/decision.json")
    assert {row["surface"] for row in batch_rows(batch)} == {"masonry"}
    labels = "".join(path.read_text() for path in batch.glob("frames/*"))
    assert labels.count('"thickness_mm": 9.5,') == labels.count('"box"') > 0
    assert (decision["tuner"], decision["by"], decision["note"]) == ("manual", "Site A", SCRIPT)
    assert f"Site A accepted the batch: {SCRIPT}" in (waiting.run / "run.log").read_text()
    assert waiting.read("reviews/02/question.json")["proposal"]["distributions"]["plaster"]["weight"] == 0
    summary, report = waiting.read(), (waiting.run / "report.html").read_text()
    assert (summary["status"], len(summary["iterations"]), summary["sealed"]) == ("finished", 2, None)
    assert summary["ended_by"].startswith("stopped by")
    assert not list(waiting.run.rglob("sealed*"))
    assert "&lt;script&gt;" in report
    assert "<script" not in report
    waiting.call("review", "run", status=3)  # takes the stop back, and asks again


def test_the_file_as_an_editor_saves_it_and_the_rest_for_optuna(waiting):
    file = waiting.run / "reviews/01/proposal.txt"
    text = file.read_text().replace("masonry depth 10 to 50 mm", "Masonry  Depth\t2,5 - 3 cm")
    file.write_text(f"{text}masonry depht 3\n", encoding="utf-16", newline="\r\n")
    shown = waiting.call("review", "run", "--accept", status=2).stderr
    assert f"proposal.txt, line {len(text.splitlines()) + 1}: 'depht'" in shown
    file.write_text(f"{text}pin masonry depth\n", encoding="utf-16", newline="\r\n")
    waiting.call("review", "run", "--accept", "--by", "Site B", status=3)
    assert waiting.read("iterations/01/decision.json")["by"] == "Site B"
    process = waiting.start("review", "run", stdin=-1)
    _, shown = process.communicate("optuna rest\n", timeout=300)
    assert process.returncode == 0, shown
    decision = waiting.read("iterations/02/decision.json")
    assert (decision["tuner"], decision["distributions"]["masonry"]["depth_mm"]) == ("optuna", [25, 30])
    waiting.call("run", "--out", "run", "--iterations", 3)
    assert not (waiting.run / "reviews/03").exists()


def test_a_run_that_stays_up_takes_an_answer_from_elsewhere_and_else_times_out(waiting):
    notify = "--notify", 'touch "$CRACKLOOP_STATUS"'
    process = waiting.start("run", "--out", "run", "--set", "review.timeout_minutes=5", *notify)
    wait_for(waiting.root / "waiting", process)
    assert "goes on where it was started" in waiting.call("review", "run", "--accept").stderr
    wait_for(waiting.run / "reviews/02/question.json", process)
    process.terminate()
    process.communicate()
    waiting.call("run", "--out", "run", "--set", "review.timeout_minutes=0.01")
    first, second = (waiting.read(f"iterations/0{index}/decision.json") for index in (1, 2))
    assert (first["tuner"], second["tuner"], second["by"]) == ("manual", "optuna", "the time-out")


def test_if_so_told_it_asks_only_when_the_loop_stalls(waiting):
    process = waiting.start("run", "--out", "run", "--set", "review.when=stalled")
    _, shown = process.communicate(timeout=300)
    stalled = not waiting.read()["iterations"][1]["accepted"]
    assert waiting.read("iterations/01/decision.json")["tuner"] == "optuna"
    assert (process.returncode, (waiting.run / "reviews/02").exists()) == (3 * stalled, stalled), shown
