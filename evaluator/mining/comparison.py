"""The difference between two detectors on the same photos, and how far it can be trusted."""

from statistics import NormalDist

from evaluator.boxes import Floats
from evaluator.mining.bootstrap import TAIL, Bootstrap, Interval, Weighting
from evaluator.mining.scores import Sliced
from evaluator.mining.tally import EVERYTHING, Slice, Tally


class Difference(Sliced):
    ap50: float
    interval: Interval | None  # it covers the choice of photos, not the training seed
    gained: int  # cracks that only the first finds, each detector at its own confidence
    lost: int
    wrong_boxes: tuple[int, int]  # of the first, and of the baseline: the price of what each finds

    @property
    def is_clearly_worse(self) -> bool:
        return bool(self.interval and self.interval[1] < 0)

    @property
    def is_clearly_better(self) -> bool:
        return bool(self.interval and self.interval[0] > 0)


class Gain(Difference):
    slices: tuple[Difference, ...]  # those with cracks, the worst first

    @property
    def worse_slices(self) -> tuple[str, ...]:
        """Among many slices, one is often below zero by luck, so each margin is widened for their number.

        The margin is stretched, since the draws are too few for so far a tail.
        """
        tested = [(each, each.interval[1]) for each in self.slices if each.interval]
        looks = len({(each.ap50, top) for each, top in tested})  # the same cracks may go by several names
        quantile = NormalDist().inv_cdf
        stretch = quantile(TAIL / max(looks, 1)) / quantile(TAIL)
        return tuple(each.name for each, top in tested if each.ap50 + stretch * (top - each.ap50) < 0)


def compare_tallies(first: Tally, baseline: Tally) -> Gain | None:
    """None without a true box."""
    if not len(first.found_at):
        return None
    bootstrap, pairs = (
        Bootstrap(first.groups),
        ((first.slice(key), baseline.slice(key)) for key in (EVERYTHING, *first.keys)),
    )
    overall, *slices = (_difference(one, other, bootstrap) for one, other in pairs if len(one.boxes))
    return Gain(**dict(overall), slices=tuple(sorted(slices, key=lambda each: (each.ap50, each.name))))


def _difference(first: Slice, baseline: Slice, bootstrap: Bootstrap) -> Difference:
    def figures(weighting: Weighting) -> dict[str, Floats]:
        return {"ap50": first.curves(weighting)[0].area() - baseline.curves(weighting)[0].area()}

    gain = bootstrap.estimates(figures, first.cracked_groups, lowest=-1)["ap50"]
    ours, theirs = (each.tally.box_fault[each.boxes] == 0 for each in (first, baseline))
    return Difference(
        structure=first.key[0],
        surface=first.key[1],
        ap50=gain.value or 0,
        interval=gain.interval,
        gained=(ours & ~theirs).sum(),
        lost=(theirs & ~ours).sum(),
        wrong_boxes=(_wrong_boxes(first), _wrong_boxes(baseline)),
    )


def _wrong_boxes(part: Slice) -> int:
    return int((part.tally.fault[part.detections] != 0).sum())
