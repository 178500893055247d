"""Two mixes side by side, as old and new values in words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from generator.parameters import PARAMETERS, Surface, shares
from loop.quantities import OF_THE_BATCH, SHARE, plain_name, quantity_text
from loop.records import Mix

WHOLE = "whole batch"


@dataclass(frozen=True)
class Setting:
    surface: str
    name: str
    old: str
    new: str
    meaning: str

    @property
    def is_changed(self) -> bool:
        return self.old != self.new

    def __str__(self) -> str:
        return f"{self.surface} {self.name}: {self.old} \u2192 {self.new}"


def settings(old: Mix, new: Mix) -> list[Setting]:
    """All of the new mix's."""
    before = {(surface, name): text for surface, name, text, _ in _rows(old)}
    return [
        Setting(surface, name, before.get((surface, name), "-"), text, meaning)
        for surface, name, text, meaning in _rows(new)
    ]


def changes(old: Mix, new: Mix) -> list[Setting]:
    return [each for each in settings(old, new) if each.is_changed]


def short_names(names: Iterable[str]) -> dict[str, str]:
    """One word, to be typed, for each scene or group."""
    words: dict[str, str] = {}
    for name in dict.fromkeys(names):
        path = PurePath(name)
        word = re.sub(
            r"\W",
            "_",
            (path.parent.name if path.name == "scene.yaml" else path.name.removesuffix(".yaml")).casefold(),
        )
        words[name] = word + (f"_{len(words) + 1}" if word in words.values() else "")
    return words


def scene_words(mix: Mix) -> dict[str, str]:
    return short_names(name for own in mix.scene_weights.values() for name in own)


def _rows(mix: Mix) -> Iterator[tuple[str, str, str, str]]:
    words = scene_words(mix)
    for surface, share in shares(mix.distributions).items():
        text = f"{share:.0%}{_limit_text(mix, surface, 'weight')}" if share else "off"
        yield surface, "share", text, SHARE.meaning
        for name, value in mix.distributions[surface]:
            if name != "weight":
                text = quantity_text(value, PARAMETERS[name]) + _limit_text(mix, surface, name)
                yield surface, plain_name(name), text, PARAMETERS[name].meaning
        for name, weight in mix.scene_weights[surface].items():
            yield surface, f"scene {words[name]}", f"{weight:.3g}", "weight of this scene"
    for word, kind in OF_THE_BATCH.items():
        yield WHOLE, word, quantity_text(getattr(mix, f"{word}_share"), kind), kind.meaning
    yield (
        WHOLE,
        "scenes off",
        ", ".join(words.get(each, each) for each in mix.scenes_off) or "none",
        "left out",
    )
    yield WHOLE, "groups off", ", ".join(mix.groups_off) or "none", "kinds of crack line that are left out"


def _limit_text(mix: Mix, surface: Surface, name: str) -> str:
    if not (limit := mix.limits.get(surface, {}).get(name)):
        return ""
    return (
        " (pinned)"
        if limit.pinned
        else f" (bound {quantity_text((limit.low, limit.high), PARAMETERS[name])})"
    )
