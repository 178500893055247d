"""Text as people save and type it."""

import math
import unicodedata
from functools import lru_cache
from pathlib import Path

from bs4.dammit import UnicodeDammit

from evaluator.errors import DataError

MOST_BYTES = 2 * 10**9  # of a photo, or of a file that covers a whole dataset
MOST_LABEL_BYTES = 50 * 10**6  # of one photo's label file


def check_size(path: Path, most_bytes: int = MOST_BYTES) -> None:
    if not path.is_file():
        raise DataError(f"{path}: no such file")
    if path.stat().st_size > most_bytes:
        raise DataError(f"{path}: is larger than the limit of {most_bytes // 10**6:,} MB")


def read_text(path: Path, most_bytes: int = MOST_BYTES) -> str:
    check_size(path, most_bytes)
    try:
        data = path.read_bytes() or b"\n"  # the library takes an empty text for a failure
    except OSError as error:
        raise DataError(f"{path}: not readable: {error.strerror}") from error
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def printable(text: str) -> str:
    """A file's name may hold bytes that are no text, as archives from other systems leave them."""
    return text.encode(errors="ignore").decode()


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """The same for all the ways in which people type one name."""
    spaced = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return spaced if spaced.isprintable() else "".join(filter(str.isprintable, spaced)).strip()


def number(value: object, where: str) -> float:
    try:
        parsed = float(str(value))
    except ValueError:
        parsed = math.nan
    if not math.isfinite(parsed):
        raise DataError(f"{where}: expected a number, found {str(value)[:40]!r}")
    return parsed
