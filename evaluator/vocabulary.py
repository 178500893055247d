"""The words for tags, splits and roles, and what people write in their place."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import Literal

import yaml

from evaluator.text import folded

UNKNOWN = "unknown"
KINDS = ("structure", "surface")
Split = Literal["train", "val", "test"]
SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}
ROLES = ("train", "mined", "sealed")  # from the least guarded to the most
# Of several headings for one field, the first wins.
FIELDS = {
    "structure": ("structure", "structuretype"),
    "surface": ("surface", "surfacetype", "material"),
    "element": ("element",),
    "group": ("group", "site"),
    "split": ("split",),
}
_BLANKS = {"", UNKNOWN, "-", "\u2013", "\u2014", "?", "n/a", "#n/a", "na", "nan", "none", "null"}


def heading(text: str) -> str:
    return re.sub(r"[\W_]", "", folded(text))


def is_blank(value: str) -> bool:
    return value in _BLANKS or bool(re.fullmatch(r"#.+[!?]", value))  # as in #REF!


def tags_among(fields: Iterable[tuple[str, object]]) -> dict[str, str]:
    """The tags among the named fields of a label file."""
    given = {heading(name): folded(str(value)) for name, value in fields if isinstance(value, str | int)}
    return {
        field: given[name]
        for field, names in FIELDS.items()
        for name in reversed(names)
        if not is_blank(given.get(name, ""))
    }


def mapped(word: str, patterns: Mapping[str, str]) -> str | None:
    """What the word itself, or else the first pattern that fits it, stands for."""
    fitting = [each for each in patterns if _fits(word, folded(each))]
    exact = [each for each in fitting if folded(each) == word]
    return folded(patterns[(exact or fitting)[0]]) if fitting else None


@cache
def usual_name(kind: str, word: str) -> str | None:
    return mapped(folded(word.replace("_", " ")), _built_in(kind))


def _fits(word: str, pattern: str) -> bool:
    return fnmatchcase(word, re.sub(r"[\[?]", r"[\g<0>]", pattern))  # only * is special


@cache
def _built_in(kind: str) -> dict[str, str]:
    names = yaml.safe_load((files("configs") / "tags.yaml").read_bytes())[kind]
    return {pattern: name for name, patterns in names.items() for pattern in patterns}
