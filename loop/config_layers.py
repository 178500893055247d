"""Builds a config from its layers: the stored run or the defaults, a preset, a file and the command line."""

import difflib
import shutil
from collections.abc import Mapping, Sequence
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from generator.parameters import built_in_distributions
from loop.config import Config
from loop.errors import UsageError

Layer = dict[str, Any]
CONFIG_NAME = "crackloop.yaml"
_FOLDERS = ("data", "path", "tables", "mlruns", "textures", "from_run")
_MAPS = ("structures", "surfaces")  # their keys are the user's words, not settings
_ITERATIONS_BY_TIME = 999  # where only the hours are given, they end the run
PRESETS = ("smoke", "demo", "cpu", "gpu", "paper")


def build_config(
    stored: Config | None = None,
    preset: str | None = None,
    file: Path | None = None,
    options: Mapping[str, object] | None = None,
    settings: Sequence[str] = (),
) -> Config:
    """Later layers win. `options` that are None were not given."""
    file, own = _own(file)
    named = own.pop("preset", None)
    preset = preset or named or (None if stored else usual_preset())
    if preset and preset not in PRESETS:
        raise UsageError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    given: Layer = {key: value for key, value in (options or {}).items() if value is not None}
    chosen = _read(files("configs") / "presets" / f"{preset}.yaml") if preset else {}
    config = layered(stored or _defaults(), [chosen, own, given], settings, file)
    keys = {*own, *given, *(key for each in settings for key in _setting(each))}
    by_time = config.hours and "hours" in keys and "iterations" not in keys
    return config.model_copy(update={"iterations": _ITERATIONS_BY_TIME}) if by_time else config


def earlier_run(file: Path | None, options: Mapping[str, object], settings: Sequence[str]) -> Path | None:
    """The one that these layers name as `from_run`."""
    layers = _own(file)[1], options, *(_anchored(_setting(each), Path()) for each in settings)
    return next((Path(str(each["from_run"])) for each in reversed(layers) if each.get("from_run")), None)


def usual_preset() -> str:
    return "gpu" if shutil.which("nvidia-smi") else "cpu"


def layered[Model: BaseModel](
    base: Model, layers: Sequence[Layer], settings: Sequence[str], file: Path | None = None
) -> Model:
    merged = base.model_dump(mode="json")
    known = [*flat(merged), *merged]
    for layer in (*layers, *(_anchored(_setting(each), Path()) for each in settings)):
        merged = _merged(merged, layer)
    try:
        return base.model_validate(merged)
    except ValidationError as error:
        causes = []
        for each in error.errors():
            key, cause = ".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, ")
            if each["type"] == "extra_forbidden":
                cause = f"unknown key; the nearest is {difflib.get_close_matches(key, known, 1, 0)[0]}"
            causes.append(": ".join(filter(None, (str(file or ""), key, cause))))
        raise UsageError("\n".join(causes)) from error


def flat(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested keys joined by dots, as `--set` takes them."""
    leaves: dict[str, Any] = {}
    for key, value in tree.items():
        leaves |= (
            flat(value, f"{prefix}{key}.")
            if isinstance(value, dict) and key not in _MAPS
            else {prefix + key: value}
        )
    return leaves


def _own(file: Path | None) -> tuple[Path | None, Layer]:
    file = file / CONFIG_NAME if file and file.is_dir() else file
    return file, _anchored(_read(file), file.parent) if file else {}


def _defaults() -> Config:
    return Config.model_construct(distributions=built_in_distributions())


def _read(source: Traversable) -> Layer:
    try:
        layer = yaml.safe_load(source.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"{source}: not readable as YAML: {error}") from error
    if not isinstance(layer, dict | None):
        raise UsageError(f"{source}: expected lines of `key: value`")
    return layer or {}


def _setting(text: str) -> Layer:
    key, equals, value = text.partition("=")
    if not equals:
        raise UsageError(f"--set {text}: expected KEY=VALUE")
    try:
        layer = yaml.safe_load(value)
    except yaml.YAMLError as error:
        raise UsageError(f"--set {text}: the value is not valid YAML") from error
    for part in reversed(key.strip().split(".")):
        layer = {part: layer}
    return dict(layer)


def _anchored(layer: Layer, folder: Path) -> Layer:
    """Makes paths absolute. A model or a scene is a path if that file exists, and else a built-in name."""

    def anchored(key: str, value: Any) -> Any:
        if isinstance(value, dict) and key not in _MAPS:
            return _anchored(value, folder)
        if isinstance(value, list):
            return [anchored(key, each) for each in value]
        if isinstance(value, int) and key in _FOLDERS:  # such as a folder named after its year
            value = str(value)
        if isinstance(value, str) and key in (*_FOLDERS, "model", "offline_model", "scenes"):
            path = (folder / Path(value).expanduser()).resolve()
            return (
                str(path) if key in _FOLDERS or path.is_file() or (path / "scene.yaml").is_file() else value
            )
        return value

    return {key: anchored(key, value) for key, value in layer.items()}


def _merged(below: Layer, above: Layer) -> Layer:
    merged = dict(below)
    for key, value in above.items():
        both = isinstance(value, dict) and isinstance(below.get(key), dict)
        merged[key] = _merged(below[key], value) if both else value
    return merged
