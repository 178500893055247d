"""The one pass over a dataset's pixels. All that is needed of a photo is taken while it is decoded."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from PIL import Image

from evaluator.datasets.reading import Dataset
from evaluator.errors import DataError
from evaluator.grouping.copies import detail_of
from evaluator.photo import Photo
from evaluator.pictures import decoded
from evaluator.scale import Scale
from evaluator.traits import measure

PREVIEW_PX = 512
_CHECKED_PX = 256
_MOST_THREADS = 8  # each holds a whole photo in memory
_CHUNK = 256


def examine_all(
    dataset: Dataset, examine: Callable[[Photo], Photo], threads: int, advance: Callable[[int], None]
) -> None:
    """A photo that cannot be decoded becomes a problem: now, and not at the end of a night."""
    examined = []
    with ThreadPoolExecutor(min(threads, _MOST_THREADS)) as pool:
        for at in range(0, len(dataset.photos), _CHUNK):
            some = dataset.photos[at : at + _CHUNK]
            for photo in pool.map(lambda each: dataset.remarks.attempt(examine, each), some):
                examined += [photo] if photo else []
                advance(1)
    dataset.photos = examined


def digested(photo: Photo) -> Photo:
    try:
        with photo.path.open("rb") as stream:
            return replace(photo, digest=hashlib.file_digest(stream, "sha256").hexdigest()[:32])
    except OSError as error:
        raise DataError(f"{photo.path}: not readable: {error.strerror}") from error


def checked(photo: Photo) -> Photo:
    """With enough to group it."""
    return replace(digested(photo), detail=detail_of(decoded(photo, _CHECKED_PX)))


def measured(photo: Photo, scale: Scale) -> tuple[Photo, Image.Image]:
    """With its traits too, and the picture from which they were taken."""
    picture = decoded(photo, max(PREVIEW_PX, photo.long_side * scale.factor(photo)))
    # Only a JPEG shrinks as it loads, and only to an eighth.
    spare = max(picture.size) // max(PREVIEW_PX, round(photo.long_side * scale.factor(photo)))
    picture = picture.reduce(spare) if spare > 1 else picture
    return replace(photo, detail=detail_of(picture), traits=measure(photo, picture, scale)), picture
