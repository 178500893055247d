"""All that an engineer is shown. It is stored, so that a review needs no photos and no detector."""

from loop.pages.exhibits import Exhibit
from loop.records import Mix, Record


class Question(Record):
    index: int
    caveat: str
    standing: list[str]  # of the iterations so far
    worst: list[str]
    missed: list[Exhibit]
    present: Mix
    proposal: Mix
    earlier: list[Mix]  # by iteration
    groups: list[str]  # of meta-annotations
    seed: int  # of the batch
