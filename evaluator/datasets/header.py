"""What a photo's file says before its pixels are decoded."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from evaluator.datasets.labels import Size
from evaluator.photo import Capture
from evaluator.pictures import opened

_BAD_EXIF = (KeyError, TypeError, ValueError, ZeroDivisionError)


@dataclass(frozen=True)
class Header:
    size: Size  # as stored
    orientation: int
    capture: Capture


def read_header(path: Path) -> Header:
    with opened(path) as picture:
        exif = Image.Image.getexif(picture)  # a PNG's own method would decode it
        # Pillow turns a TIFF upright by itself.
        orientation = 1 if picture.format == "TIFF" else exif.get(Base.Orientation)
        camera = " ".join(str(exif.get(tag, "")).strip("\0 ") for tag in (Base.Make, Base.Model)).strip()
        return Header(
            picture.size,
            orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1,
            Capture(camera, _time(exif), _place(exif)),
        )


def _time(exif: Image.Exif) -> datetime | None:
    """Not DateTime: an editor sets that, for a whole folder within seconds."""
    with suppress(*_BAD_EXIF):
        text = str(exif.get_ifd(IFD.Exif).get(Base.DateTimeOriginal) or exif[Base.DateTimeOriginal])
        return datetime.fromisoformat(text[:10].replace(":", "-") + text[10:19])
    return None


def _place(exif: Image.Exif) -> tuple[float, float] | None:
    with suppress(*_BAD_EXIF):
        gps = exif.get_ifd(IFD.GPSInfo)
        latitude, longitude = (
            sum(float(part) / 60**power for power, part in enumerate(gps[value]))
            * (-1 if str(gps.get(side, ""))[:1] in ("S", "W") else 1)
            for value, side in (
                (GPS.GPSLatitude, GPS.GPSLatitudeRef),
                (GPS.GPSLongitude, GPS.GPSLongitudeRef),
            )
        )
        if (latitude or longitude) and math.isfinite(latitude + longitude):  # with no fix, both are 0
            return latitude, longitude
    return None
