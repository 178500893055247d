"""What to photograph, scan or label next."""

from collections.abc import Collection, Iterator

from evaluator.mining.bootstrap import FEWEST_GROUPS
from evaluator.mining.scores import Evaluation
from evaluator.vocabulary import UNKNOWN
from loop.translation import generator_surface

_MOST = 3
_LEAST_GAIN = 0.01
_LOOSE_SHARE = 0.4  # of the cracks that are not found


def next_steps(mined: Evaluation, rendered: Collection[str]) -> dict[str, list[str]]:
    """`rendered` names the surfaces that the run's scenes can crack."""
    steps = {"Photograph": _photograph(mined), "Scan": _scan(mined, rendered), "Label": _label(mined)}
    return {verb: lines for verb, own in steps.items() if (lines := list(own))}


def _photograph(mined: Evaluation) -> Iterator[str]:
    slices = [each for each in mined.by("structure and surface") if each.boxes]
    for each in [each for each in slices if each.can_steer and (each.recoverable_ap50 or 0) > _LEAST_GAIN][
        :_MOST
    ]:
        kind = each.finding.words if each.finding else "cracks"
        yield f"More {kind} on {each.name}: it has {each.recoverable_ap50:.2f} AP50 to recover."
    if few := [each.name for each in slices if not each.can_steer]:
        yield f"More sites of {'; '.join(few[:10])}. A slice needs {FEWEST_GROUPS} to steer the loop."
    if mined.false_alarms_per_undamaged_photo is None:
        yield "Undamaged walls. Without them, false alarms on sound structures are not measured."


def _scan(mined: Evaluation, rendered: Collection[str]) -> Iterator[str]:
    surfaces = [each for each in mined.by("surface") if each.boxes and each.name != UNKNOWN]
    for each in [each for each in surfaces if generator_surface(each.name) not in rendered][:_MOST]:
        yield f"A structure of {each.name}, or map that tag to a rendered surface: no scene shows it."
    pairs = (
        each
        for each in mined.by("structure and surface")
        if generator_surface(each.surface or "") in rendered
    )
    if worst := next(
        (each for each in pairs if each.can_steer and (each.recoverable_ap50 or 0) > _LEAST_GAIN), None
    ):
        yield f"An undamaged example of {worst.name}, to render cracks on the walls where most is lost."


def _label(mined: Evaluation) -> Iterator[str]:
    if suspects := list(dict.fromkeys(each.image for each in mined.possibly_missing_labels)):
        yield f"Check {', '.join(suspects[:5])}: the detector is sure of a crack that has no label."
    loose = sum(mined.errors[kind] for kind in ("poor_fit", "split", "merged"))
    if loose >= 10 and loose > _LOOSE_SHARE * (loose + mined.errors["miss"]):
        yield f"Agree on where a box ends: {loose} cracks are seen, but not boxed as they are labelled."
    for each in mined.by("structure") + mined.by("surface"):
        if each.name == UNKNOWN and each.boxes:
            yield f"Tag the {each.kind} of {each.boxes} cracks that have none; `crackloop tag` proposes it."
