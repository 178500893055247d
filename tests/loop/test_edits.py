"""What an engineer types, and what it does to a proposal."""

import numpy as np
import pytest

from generator.parameters import PARAMETERS, built_in_distributions, shares
from loop.config import RenderConfig
from loop.differences import changes
from loop.records import Answer, Mix
from loop.rendering import Stock
from loop.review.edits import EXAMPLES, edited, proposal_lines
from loop.review.question import Question

START = built_in_distributions()
SCAN = "/scans/Città #2/scene.yaml"


def mix_of(distributions):
    scenes = {surface: {"building": 1, "bridge": 1, SCAN: 1} for surface in distributions}
    return Mix(distributions=distributions, scene_weights=scenes, undamaged_share=0.12, real_share=0.5)


def question_of(proposal, earlier=()):
    shown = {"index": 1, "caveat": "", "standing": [], "worst": [], "missed": [], "seed": 0}
    groups = ["shear", "x shear", "corner"]
    return Question(present=mix_of(START), proposal=proposal, earlier=earlier, groups=groups, **shown)


def typed(*lines, question=None):
    question = question or question_of(mix_of(START), [mix_of(START)] * 2)
    answer = Answer(mix=mix_of(START))
    for line in lines:
        answer = edited(answer, line, question)
    return answer


@pytest.mark.parametrize(
    "value",
    [
        "0,5 2",
        "0.5-2",
        "0,5 to 2 mm",
        ".5..2",
        "0.5, 2",
        "0,5;2,0mm",
        "0.05 to 0,2 cm",
        "= [0.5, 2]",
        "0.5 mm \u2013 0.2 cm",
    ],
)
@pytest.mark.parametrize("name", ["Masonry thick", "BRICK  thickness_mm"])
def test_ranges_as_people_type_them(name, value):
    masonry = START["masonry"].changed({"thickness_mm": (0.5, 2)})
    assert typed(f"{name} {value}").mix == mix_of(START | {"masonry": masonry})


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("distance 0,5", "distance_m", (0.5, 0.5)),
        ("distance 50 cm", "distance_m", (0.5, 0.5)),
        ("thickness 9,5", "thickness_mm", (9.5, 9.5)),
        ("weight 0,5", "weight", 0.5),
        ("probability 0,5", "probability", (0.5, 0.5)),
        ("probability 1 to 70", "probability", (0.01, 0.7)),
        ("probability 0.5%", "probability", (0.005, 0.005)),
        ("roughness low 1 2 # a comment", "roughness_low_mm", (1, 2)),
    ],
)
def test_values_in_their_units(line, name, value):
    assert {getattr(each, name) for each in typed(f"all {line}").mix.distributions.values()} == {value}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("masonry", "give a surface"),
        ("masonry thickness", "give a surface"),
        ("pin", "give a surface"),
        ("wood weight 1", "plaster or masonry"),
        ("masonry rough 1 2", "roughness low or roughness high"),
        ("masonry thikness 1 2", "did you mean thickness?"),
        ("masonry thickness 2,8", "2.8 or 2 to 8"),
        ("masonry thickness 8 2", "smaller value first"),
        ("masonry thickness -2", "from 0 up"),
        ("masonry thickness 2 8 %", "not given in %"),
        ("masonry probability 170", "within 0 to 100%"),
        ("masonry weight 1 2", "one number"),
        ("back 7", "from 0 to 1"),
        ("tunnel off", "not clear"),
    ],
)
def test_a_mistyped_line_gets_a_reason(line, reason):
    with pytest.raises(ValueError, match=reason):
        typed(line)


def test_every_example_is_taken_and_shows():
    for line in EXAMPLES.keys() - {"back 1"}:
        answer = typed(line)
        assert changes(mix_of(START), answer.mix) or answer.by or answer.note, line
    assert typed("Note: Crack #3 is 2,5 mm").note == "Crack #3 is 2,5 mm"


def test_a_share_leaves_the_others_in_proportion():
    found = shares(typed("plaster share 60%").mix.distributions)
    assert found == pytest.approx({"plaster": 0.6, "masonry": 0.16, "concrete": 0.16, "asphalt": 0.08})


def test_pins_follow_and_bounds_hold():
    masonry = typed("pin masonry thickness", "masonry thickness 1 2").mix.limits["masonry"]
    assert masonry["thickness_mm"].holding((5, 6)) == (1, 2)
    assert typed("bound masonry thickness 5 to 9").mix.distributions["masonry"].thickness_mm == (5, 9)
    with pytest.raises(ValueError, match="free masonry thickness"):
        typed("bound masonry thickness 5 to 9", "masonry thickness 4 9")
    assert typed("pin all depth", "free all depth", "plaster off", "plaster on").mix == mix_of(START)


def test_going_back_keeps_the_orders():
    wide = mix_of({name: each.changed({"thickness_mm": 20}) for name, each in START.items()})
    mix = typed("asphalt off", "back to iteration 0", question=question_of(mix_of(START), [wide])).mix
    assert (mix.distributions["masonry"].thickness_mm, mix.distributions["asphalt"].weight) == ((20, 20), 0)


def test_scenes_and_groups_that_are_off_are_not_rendered():
    def rendered(*lines):
        scenes = Stock.of(RenderConfig()).request_for(typed(*lines).mix, 4, 32, 0).scenes
        groups = {line.group for scene in scenes for line in scene.meta_annotations.values()}
        return {part.structure for scene in scenes for part in scene.components.values()}, groups

    (structures, groups), (fewer, left) = rendered(), rendered("bridge off", "x shear off")
    assert (structures - fewer, {"x shear", "shear"} <= groups) == ({"bridge"}, True)
    assert {"x shear", "shear"} & left == {"shear"}
    assert typed("citt off").mix.scenes_off == (SCAN,)


@pytest.mark.parametrize("seed", range(10))
def test_the_file_reads_back_as_the_proposal(seed):
    rng = np.random.default_rng(seed)
    ranges = [name for name in PARAMETERS if name != "weight"]
    moved = {name: each.scaled({key: rng.lognormal(0, 2) for key in ranges}) for name, each in START.items()}
    question = question_of(mix_of(moved).model_copy(update={"scenes_off": (SCAN,), "real_share": 0.005}))
    assert typed(*proposal_lines(question), question=question).mix == question.proposal
