"""The lines by which an engineer changes a proposal, at the prompts and in its file alike."""

import difflib
import re
from collections.abc import Iterator, Mapping

from evaluator.text import folded
from generator.parameters import PARAMETERS, Parameter, Surface, Value, shares
from loop.differences import scene_words, short_names
from loop.quantities import NAMES, OF_THE_BATCH, SHARE, ends_of, plain_name, quantity_text, read_quantity
from loop.records import Answer, Limit, Mix
from loop.review.question import Question
from loop.translation import generator_surface

_SCENE_WEIGHT = Parameter("", 0.001, 1000, "weight of a scene", "batch")
EXAMPLES = {
    "masonry thickness 2 to 8 mm": "sets a range; `all` stands for every surface",
    "plaster share 40%": "or `plaster weight 3`, relative to the others",
    "asphalt off": "or `on`; a surface, a scene or a group of crack lines",
    "pin masonry thickness": "optuna must leave it as it is; `free` undoes it",
    "bound all distance 0.5 to 2 m": "optuna must keep it within these; `free` undoes it",
    "back 1": "takes the values of that iteration",
    "note too many hairlines": "is logged with the decision",
    "by YOUR NAME": "who decides; by default the login name",
}


def edited(answer: Answer, line: str, question: Question) -> Answer:
    """Raises ValueError with a reason that the engineer can act on."""
    if signed := re.match(r"\s*(note|by)(?:[:\s]|$)(.*)", line, re.IGNORECASE):
        return answer.model_copy(update={signed[1].lower(): signed[2].strip() or None})
    words = re.sub(r"[=:]", " ", folded(line.partition("#")[0])).split()
    return answer.model_copy(update={"mix": _changed(answer.mix, words, question)}) if words else answer


def proposal_lines(question: Question) -> Iterator[str]:
    """Read back, they give the proposal."""
    old, mix, scenes = question.present, question.proposal, scene_words(question.proposal)

    def line(name: str, value: Value, before: Value, kind: Parameter) -> str:
        text, was = f"{name} {quantity_text(value, kind, 9)}", quantity_text(before, kind)
        return f"{text:<50} # {'' if value == before else f'WAS {was}; '}{kind.meaning}"

    for surface, each in mix.distributions.items():
        yield ""
        for name, value in each:
            before = getattr(old.distributions[surface], name)
            yield line(f"{surface} {plain_name(name)}", value, before, PARAMETERS[name])
        for name, weight in mix.scene_weights[surface].items():
            yield line(f"{surface} scene_{scenes[name]}", weight, weight, _SCENE_WEIGHT)
    yield ""
    for word, kind in OF_THE_BATCH.items():
        yield line(word, getattr(mix, f"{word}_share"), getattr(old, f"{word}_share"), kind)
    for word, (key, name) in _switches(question).items():
        yield f"{word} {'off' if name in getattr(mix, key) else 'on'}"


def _changed(mix: Mix, words: list[str], question: Question) -> Mix:
    match words:
        case ["back", *rest]:
            earlier = {str(index): each for index, each in enumerate(question.earlier)}
            if "".join(rest[-1:]) not in earlier:
                raise ValueError(f"give an iteration from 0 to {len(earlier) - 1}")
            return earlier[rest[-1]].under(mix)
        case [*name, "on" | "off" as state] if name:
            return _switched(mix, "_".join(name), state == "on", question)
        case [word, *rest] if word in OF_THE_BATCH:
            return mix.model_copy(update={f"{word}_share": read_quantity(" ".join(rest), SHARE, word, False)})
    order, words = (words[0], words[1:]) if words[0] in ("pin", "bound", "free") else ("set", words)
    found = re.fullmatch(r"(\S+) (\S+(?: [^\W\d]+)*)(?: (.*))?", " ".join(words))
    if not found or (order in ("set", "bound") and not found[3]):
        raise ValueError("give a surface, a parameter and a value, such as `masonry thickness 2 to 8`")
    for surface in _surfaces(mix, found[1]):
        mix = _ordered(mix, order, surface, found[2].replace(" ", "_"), found[3] or "")
    return mix


def _ordered(mix: Mix, order: str, surface: Surface, typed: str, text: str) -> Mix:
    scenes = {f"scene_{scene_words(mix)[name]}": name for name in mix.scene_weights[surface]}
    word = (
        typed
        if typed in PARAMETERS
        else _completed(typed, {each: each for each in (*NAMES, "share", *scenes)})
    )
    if word in scenes:
        if order != "set":
            raise ValueError("a scene's weight cannot be pinned or bound, but the scene can be turned off")
        weights = mix.scene_weights[surface] | {scenes[word]: read_quantity(text, _SCENE_WEIGHT, word, False)}
        return mix.model_copy(update={"scene_weights": mix.scene_weights | {surface: weights}})
    if word == "share":
        if order != "set":
            raise ValueError("pin or bound the weight instead")
        return _with_share(mix, surface, ends_of(read_quantity(text, SHARE, word, False))[0])
    name = NAMES.get(word, word)
    value, limit = getattr(mix.distributions[surface], name), mix.limits.get(surface, {}).get(name)
    if text:
        given = read_quantity(
            text, PARAMETERS[name], plain_name(name), isinstance(value, tuple) or order == "bound"
        )
        if order == "bound":
            return _with(mix, surface, name, value, _limit(given, pinned=False))
        value = given
    if order == "free":
        return _with(mix, surface, name, value, None)
    return (
        _with(mix, surface, name, value, _limit(value, pinned=True))
        if order == "pin"
        else _set(mix, surface, name, value, limit)
    )


def _set(mix: Mix, surface: Surface, name: str, value: Value, limit: Limit | None) -> Mix:
    """A pin moves with the value."""
    if limit and not limit.pinned and limit.holding(value) != value:
        bounds = quantity_text((limit.low, limit.high), PARAMETERS[name])
        raise ValueError(f"it is bound to {bounds}; first type `free {surface} {plain_name(name)}`")
    return _with(mix, surface, name, value, _limit(value, pinned=True) if limit and limit.pinned else limit)


def _with_share(mix: Mix, surface: Surface, share: float) -> Mix:
    """The others keep their proportions, and the weights their sum."""
    total, others = (
        sum(each.weight for each in mix.distributions.values()),
        1 - shares(mix.distributions)[surface],
    )
    if not others:
        raise ValueError("no other surface is on")
    for name, each in mix.distributions.items():
        weight = total * share if name == surface else each.weight * (1 - share) / others
        weight = min(float(f"{weight:.4g}"), PARAMETERS["weight"].high)
        mix = _set(mix, name, "weight", weight, mix.limits.get(name, {}).get("weight"))
    return mix


def _switches(question: Question) -> dict[str, tuple[str, str]]:
    """By word: the mix's list of what is off, and the name in it."""
    kinds = {"scene": scene_words(question.proposal), "group": short_names(question.groups)}
    return {
        f"{kind}_{word}": (f"{kind}s_off", name) for kind, own in kinds.items() for name, word in own.items()
    }


def _switched(mix: Mix, typed: str, on: bool, question: Question) -> Mix:
    switches = {surface: ("weight", surface) for surface in mix.distributions} | _switches(question)
    key, name = _completed(generator_surface(typed) or typed, switches)
    if key != "weight":
        off = set(getattr(mix, key)) - {name} | (set() if on else {name})
        return mix.model_copy(update={key: tuple(sorted(off))})
    (surface,) = _surfaces(mix, name)
    weight = mix.distributions[surface].weight or question.proposal.distributions[surface].weight or 1
    return _with(mix, surface, "weight", weight, None if on else _limit(0, pinned=True))


def _with(mix: Mix, surface: Surface, name: str, value: Value, limit: Limit | None) -> Mix:
    own = {key: each for key, each in (mix.limits.get(surface, {}) | {name: limit}).items() if each}
    update = {
        "distributions": mix.distributions | {surface: mix.distributions[surface].changed({name: value})},
        "limits": {key: each for key, each in (mix.limits | {surface: own}).items() if each},
    }
    return mix.model_copy(update=update).held()


def _limit(value: Value, pinned: bool) -> Limit:
    low, high = ends_of(value)
    return Limit(low=low, high=high, pinned=pinned)


def _surfaces(mix: Mix, typed: str) -> list[Surface]:
    if typed == "all":
        return list(mix.distributions)
    return [_completed(generator_surface(typed) or typed, {str(each): each for each in mix.distributions})]


def _completed[T](typed: str, choices: Mapping[str, T]) -> T:
    """By its start, with or without `scene` or `group`."""
    bare = {word: re.sub("^(scene|group)_", "", word) for word in choices}
    exact = [word for word in choices if word == typed] or [word for word in choices if bare[word] == typed]
    fitting = exact or [word for word in choices if word.startswith(typed) or bare[word].startswith(typed)]
    if len(fitting) == 1:
        return choices[fitting[0]]
    listed = fitting or difflib.get_close_matches(typed, choices, 1) or choices
    raise ValueError(f"{typed!r} is not clear; did you mean {' or '.join(listed).replace('_', ' ')}?")
