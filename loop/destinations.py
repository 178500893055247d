"""Where commands may write."""

from pathlib import Path

from evaluator.datasets.formats import root_of
from loop.config import Config
from loop.errors import UsageError


def require_outside(path: Path, config: Config) -> None:
    for source in config.data:
        if source.path.exists() and path.expanduser().resolve().is_relative_to(root_of(source)):
            raise UsageError(f"{path}: lies in the dataset, which is never written to; choose another place")


def require_empty(folder: Path, config: Config) -> None:
    require_outside(folder, config)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder}: already holds files; choose a new or empty folder")


def require_new(file: Path, config: Config) -> None:
    require_outside(file, config)
    if file.exists():
        raise UsageError(f"{file}: already exists, and may hold your changes; rename or delete it first")
