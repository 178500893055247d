"""A stage is finished when its file exists, and that file appears whole or not at all."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from generator.files import whole_file
from loop.errors import UsageError


def save(path: Path, record: BaseModel) -> None:
    with whole_file(path) as partial:
        partial.write_text(record.model_dump_json(indent=1), encoding="utf-8")


def load[R: BaseModel](path: Path, kind: type[R]) -> R:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise UsageError(f"{path}: damaged: {error.errors()[0]['msg']}") from error


def once[R: BaseModel](path: Path, kind: type[R], make: Callable[[], R]) -> R:
    """Makes the record unless it exists. It is read back either way, so a resumed run sees the same."""
    if not path.exists():
        save(path, make())
    return load(path, kind)
