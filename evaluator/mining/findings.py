"""What the cracks that a slice fails to find have in common."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from evaluator.boxes import Flags, Floats
from evaluator.mining.bootstrap import FEWEST_GROUPS, Bootstrap, Interval, Weighting
from evaluator.mining.curves import ratio
from evaluator.mining.tally import Slice
from evaluator.traits import TRAITS
from evaluator.vocabulary import usual_name

_FEWEST_BOXES, _LEAST_SHARE = 5, 0.12  # on either side of a rule
_MOST_FITTED = 4000
_FOLDS = 5
_SECOND_CONDITION = 1.15  # how much clearer a rule must become by it


class Condition(BaseModel):
    trait: str
    side: Literal["below", "above"]
    limit: float
    median: float  # of the cracks that meet the whole rule
    slice_median: float


class Finding(BaseModel):
    words: str
    conditions: tuple[Condition, ...]
    boxes: int
    recall: float
    other_recall: float  # of the slice's other cracks
    intervals: dict[str, Interval]

    @property
    def sentence(self) -> str:
        return f"{self.words}, recall {self.recall:.2f} against {self.other_recall:.2f}"

    @property
    def limits(self) -> str:
        return " and ".join(f"{each.trait} {each.side} {each.limit:.3g}" for each in self.conditions)


Rule = tuple[tuple[int, bool, float], ...]  # a trait's index, whether below, and the limit


def meets(finding: Finding, traits: Floats) -> Flags:
    names = list(TRAITS)
    return _meets(
        tuple((names.index(c.trait), c.side == "below", c.limit) for c in finding.conditions), traits
    )


def find(part: Slice, traits: Floats, bootstrap: Bootstrap) -> Finding | None:
    """Some rule always fits. It is told only if rules fitted on other groups hold for the groups left out."""
    values, lost = traits[part.boxes], part.tally.box_fault[part.boxes] > 0
    if part.cracked_groups < FEWEST_GROUPS or not (rule := _fit(values, lost)):
        return None

    def recalls(inside: Flags, weighting: Weighting) -> dict[str, Floats]:
        own, others = (
            ratio(
                part.box_total(weighting, part.boxes[side & ~lost]),
                part.box_total(weighting, part.boxes[side]),
            )
            for side in (inside, ~inside)
        )
        return {"recall": own, "other_recall": others, "gap": others - own}

    folds = np.unique(part.tally.box_group[part.boxes], return_inverse=True)[1] % _FOLDS
    foretold = np.zeros(len(lost), bool)
    for fold in range(_FOLDS):
        if own := _fit(values[folds != fold], lost[folds != fold]):
            foretold[folds == fold] = _meets(own, values[folds == fold])
    inside = _meets(rule, values)
    support = min(
        len(np.unique(part.tally.box_group[part.boxes[side]])) for side in (inside, ~inside, foretold)
    )
    gap = bootstrap.estimates(lambda each: recalls(foretold, each), support, lowest=-1)["gap"].interval
    if not gap or gap[0] <= 0:
        return None
    figures = bootstrap.estimates(lambda each: recalls(inside, each), support)
    conditions = tuple(
        Condition(
            trait=list(TRAITS)[trait],
            side="below" if below else "above",
            limit=limit,
            median=np.median(values[inside, trait]),
            slice_median=np.median(values[:, trait]),
        )
        for trait, below, limit in rule
    )
    return Finding(
        words=_words(conditions, part.key[1]),
        conditions=conditions,
        boxes=inside.sum(),
        recall=figures["recall"].value or 0,
        other_recall=figures["other_recall"].value or 0,
        intervals={name: span for name in ("recall", "other_recall") if (span := figures[name].interval)},
    )


def _fit(values: Floats, lost: Flags) -> Rule:
    """The branch of a two-level tree whose cracks are most clearly lost more often than the rest."""
    from sklearn.tree import DecisionTreeClassifier  # takes a second, which `check` and trials need not wait

    stride = -(-len(lost) // _MOST_FITTED) or 1
    values, lost = values[::stride], lost[::stride]
    if min(lost.sum(), (~lost).sum()) < _FEWEST_BOXES:
        return ()
    leaf = max(_FEWEST_BOXES, round(_LEAST_SHARE * len(lost)))
    tree = DecisionTreeClassifier(max_depth=2, min_samples_leaf=leaf, random_state=0).fit(values, lost).tree_
    branches: list[tuple[int, Rule]] = [(0, ())]
    for node, rule in branches:
        for child, below in ((tree.children_left[node], True), (tree.children_right[node], False)):
            if child >= 0:
                trait = int(tree.feature[node])
                earlier = tuple(each for each in rule if each[:2] != (trait, below))
                branches.append((child, (*earlier, (trait, below, float(tree.threshold[node])))))

    def clarity(rule: Rule) -> float:
        inside = _meets(rule, values)
        if inside.all() or not inside.any():
            return 0
        gap = lost[inside].mean() - lost[~inside].mean()
        return float(gap * np.sqrt(inside.mean() * (1 - inside.mean()))) / _SECOND_CONDITION ** len(rule)

    return max((rule for _, rule in branches), key=clarity)


def _meets(rule: Rule, values: Floats) -> Flags:
    inside = np.ones(len(values), bool)
    for trait, below, limit in rule:
        inside &= (values[:, trait] <= limit) == below
    return inside


def _words(conditions: tuple[Condition, ...], surface: str | None) -> str:
    if len(conditions) == 2 and conditions[0].trait == conditions[1].trait:
        return f"cracks of middling {TRAITS[conditions[0].trait].name}"
    forms = [TRAITS[each.trait].words(each.side == "below", each.limit) for each in conditions]
    if surface and usual_name("surface", surface) == "masonry":
        forms = ["{} along joints" if form == TRAITS["slant_deg"].low else form for form in forms]
    before, after = (
        list(filter(None, (form.split("{}")[side].strip() for form in forms))) for side in (0, 1)
    )
    return " ".join(filter(None, (", ".join(before), "cracks", " and ".join(after))))
