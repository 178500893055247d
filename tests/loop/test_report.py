import json
import re
import shutil

import pytest
from bs4 import BeautifulSoup

from evaluator.mining.comparison import Gain
from loop.pages.advice import next_steps
from loop.pages.report import headline
from loop.records import Arm, Summary, Verdict
from tests.loop.conftest import in_browser
from tests.support import evaluation_with

# Put into a copy of the page, which gets no other script: it tells what the browser made of it.
PROBE = """<script>onload = () => document.title = JSON.stringify([
  [...document.images].filter(each => !each.naturalWidth).length,
  document.documentElement.scrollWidth > innerWidth])</script>"""


def test_the_report_leads_with_the_verdict_and_needs_no_other_file(finished, tmp_path):
    page = BeautifulSoup(text := (finished.run / "report.html").read_text(), "html.parser")
    summary, verdict = finished.read(), page.find(id="verdict").text
    leads = [each["gain"] for each in (summary["sealed"], summary["sealed"]["best_real_only"]) if each]
    assert page.find(["h1", "h2"]).text.startswith("No gain shown") == any(
        each["interval"][0] <= 0 for each in leads
    )
    assert all(f"{summary['sealed'][arm]['ap50']:.3f}" in verdict for arm in ("champion", "control"))
    assert summary["handover"]["weights"] in verdict
    assert [each["id"] for each in page("h2")] == [
        "progress",
        "slices",
        "moves",
        "looks",
        "changed",
        "time",
        "next",
    ]
    slices = finished.read(summary["mined"]["champion"]["evaluation"])["slices"]
    headings, row, _ = ([cell.text for cell in line(["th", "td"])] for line in page.find(class_="heat")("tr"))
    assert row[0] == "hall @ $5, [old]/new"
    for each in (each for each in slices if each["structure"] and each["surface"]):
        assert row[headings.index(each["surface"])].startswith(f"{each['ap50']:.2f}")
    assert "against the present ranges" in text
    assert not [each.text for each in page("p") if re.search(r"\.[A-Z]", each.text)]
    assert not page(["script", "link", "a"])
    assert not [each for each in page("img") if "test_" in each["alt"] or not each["src"].startswith("data:")]
    page.find("meta", {"http-equiv": True}).decompose()
    (mailed := tmp_path / "mailed.html").write_text(f"{page}{PROBE}")
    assert "<title>[0,false]</title>" in in_browser(
        mailed.as_uri(), tmp_path / "profile", "--window-size=500,900"
    )


def test_the_report_is_written_again_without_the_photos_and_keeps_text_as_text(copied):
    shutil.rmtree(copied.run / "staged")
    for path in copied.run.glob("iterations/*/*_evaluation.json"):
        path.write_text(path.read_text().replace("hall @ $5", '\\"><img src=x onerror=alert(1)>'))
    copied.call("report", "run", "--out", "morning.html")
    page = BeautifulSoup((copied.root / "morning.html").read_text(), "html.parser")
    assert '"><img src=x' in page.text
    assert not page(onerror=True)
    assert "already exists" in copied.call("report", "run", "--out", "morning.html", status=2).stderr
    worked = copied.read("clock.json")
    assert sum(worked["by_stage"].values()) == pytest.approx(worked["seconds"], abs=0.5)
    assert {"training", "rendering", "trials", "scoring"} <= worked["by_stage"].keys()


@pytest.mark.parametrize(
    ("interval", "caveat", "words"),
    [
        ((0.01, 0.2), "", "A gain is shown"),
        ((-0.01, 0.2), "", "No gain shown"),
        (None, "", "No gain shown"),
        ((-0.2, -0.1), "", "No gain shown: the champion is worse"),
        ((0.01, 0.2), "optimistic", "A gain of +0.100 AP50, but not"),
    ],
)
def test_a_gain_is_claimed_only_if_the_sealed_interval_excludes_zero(interval, caveat, words):
    arm = Arm(ap50=0.5, ap50_95=0, m2m_ap=0, steps=1, weights="", predictions="", evaluation="")
    verdict = Verdict(
        champion=arm,
        control=arm,
        gain=Gain(ap50=0.1, interval=interval, gained=0, lost=0, wrong_boxes=(0, 0), slices=()),
    )
    shown, text = headline(Summary(sealed=verdict, caveat=caveat))
    assert text.startswith(words)
    assert shown == (words == "A gain is shown")
    assert headline(Summary(mined=verdict)) == (False, "No verdict yet")


def test_the_report_and_the_status_name_a_real_only_model_that_beat_the_control(copied):
    summary = copied.read()
    sealed = summary["sealed"]
    sealed["champion"]["weights"], sealed["control"]["weights"] = "one.pt", "other.pt"
    sealed["gain"] |= {"ap50": 0.069, "interval": [0.026, 0.118]}
    lead = sealed["gain"] | {"ap50": 0.027, "interval": [-0.012, 0.061]}
    sealed["best_real_only"] = {"weights": "control/02/weights.pt", "ap50": 0.611, "gain": lead}
    (copied.run / "summary.json").write_text(json.dumps(summary))
    copied.call("report", "run")
    verdict = BeautifulSoup((copied.run / "report.html").read_text(), "html.parser").find(id="verdict")
    assert verdict.h1.text.startswith("No gain shown")
    assert all(each in verdict.text for each in ("control/02", "0.611", "+0.027", "-0.012 to +0.061"))
    assert "best real-only model 0.611" in copied.call("status", "run").stdout


def test_the_advice_follows_the_failures():
    advice = next_steps(evaluation_with(plaster=40, brick=10, timber=30), ["plaster", "masonry"])
    assert "brick" in advice["Photograph"][0]
    assert "plaster" not in " ".join(advice["Photograph"] + advice["Scan"])
    assert "timber" in advice["Scan"][0]
    assert advice["Label"] == ["Tag the structure of 120 cracks that have none; `crackloop tag` proposes it."]
