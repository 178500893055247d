"""Parameters as people read and type them: in mm, m and percent."""

import re
from dataclasses import replace

from generator.parameters import PARAMETERS, Parameter, Value

SHARE = Parameter("", 0, 1, "its part of the batch", "batch")
OF_THE_BATCH = {  # a mix's `undamaged_share` and `real_share`
    "undamaged": replace(SHARE, meaning="frames with no crack"),
    "real": replace(SHARE, meaning="real photos' part of the training"),
}
_NUMBER = r"(\d+(?:[.,]\d+)?|[.,]\d+)"
_UNIT = r"\s*(mm|cm|m|%|percent|px|/m)?"
_VALUE = re.compile(rf"{_NUMBER}{_UNIT}(?:(?:\s*(?:to|[-\u2013;]|\.\.)\s*|,?\s+){_NUMBER}{_UNIT})?")
_MM = {"mm": 1, "cm": 10, "m": 1000}


def plain_name(name: str) -> str:
    """Without its unit."""
    return re.sub(r"_(mm|m|pct|px|per_m)$", "", name).replace("_", " ")


NAMES = {plain_name(name).replace(" ", "_"): name for name in PARAMETERS}


def quantity_text(value: Value, kind: Parameter, digits: int = 3) -> str:
    factor, unit = (100, "%") if _is_fraction(kind) else (1, kind.unit)
    ends = dict.fromkeys(
        f"{float(f'{factor * end:.{digits}g}'):.12f}".rstrip("0").rstrip(".") for end in ends_of(value)
    )
    return " to ".join(ends) + (unit if unit in ("", "%") else f" {unit}")


def ends_of(value: Value) -> tuple[float, float]:
    return value if isinstance(value, tuple) else (value, value)


def read_quantity(text: str, kind: Parameter, name: str, is_range: bool) -> Value:
    """Raises ValueError with a reason that a person can act on."""
    if not (found := _VALUE.fullmatch(text.strip("[]() "))):
        raise ValueError(f"{text!r} is not {'one or two numbers' if is_range else 'a number'} from 0 up")
    first, first_unit, last, last_unit = found.groups()
    if last and not is_range:
        raise ValueError(f"{name} takes one number")
    whole, _, rest = first.partition(",")
    if is_range and not last and rest[:1].strip("0") and 0 < int(whole or 0) < int(rest):
        raise ValueError(f"{first} may mean {whole}.{rest} or {whole} to {rest}; type one of those")
    numbers = [float(each.replace(",", ".")) for each in (first, last or first)]
    usual = last_unit or first_unit or ("%" if _is_fraction(kind) and max(numbers) > 1 else kind.unit)
    low, high = (
        _converted(number, unit or usual, kind, name)
        for number, unit in zip(numbers, (first_unit, last_unit), strict=True)
    )
    if low > high:
        raise ValueError("give the smaller value first")
    if not kind.low <= low <= high <= kind.high:
        raise ValueError(f"{name} must lie within {quantity_text((kind.low, kind.high), kind)}")
    return (low, high) if is_range else low


def _is_fraction(kind: Parameter) -> bool:
    return (kind.unit, kind.high) == ("", 1)


def _converted(number: float, unit: str, kind: Parameter, name: str) -> float:
    unit = unit.replace("percent", "%")
    if unit in _MM and kind.unit in _MM:
        return round(number * _MM[unit] / _MM[kind.unit], 9)
    if unit == "%" and _is_fraction(kind):
        return round(number / 100, 9)
    if unit != kind.unit:
        raise ValueError(f"{name} is not given in {unit}")
    return number
