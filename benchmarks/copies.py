"""How many copies of a dataset's unsealed photos are recognised, and how many other photos are taken for one.

python benchmarks/copies.py DATA
"""

import io
import sys
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageEnhance

from evaluator.datasets.reading import read_photos
from evaluator.grouping.copies import copies, detail_of
from evaluator.grouping.roles import assign_roles
from evaluator.pictures import decoded

Edit = Callable[[Image.Image], Image.Image]


def sized(factor: float) -> Edit:
    return lambda picture: picture.resize((round(picture.width * factor), round(picture.height * factor)))


EDITS: dict[str, tuple[Edit, int]] = {
    "JPEG quality 70": (sized(1), 70),
    "JPEG quality 30": (sized(1), 30),
    "half size, quality 75": (sized(0.5), 75),
    "half size, quality 50": (sized(0.5), 50),
    "quarter size, quality 75": (sized(0.25), 75),
    "stretched to 640 x 640": (lambda picture: picture.resize((640, 640)), 75),
    "turned and mirrored": (lambda picture: picture.transpose(Image.Transpose.TRANSVERSE), 75),
    "15% darker": (lambda picture: ImageEnhance.Brightness(picture).enhance(0.85), 75),
    "cropped by 5%": (lambda p: p.crop((p.width // 20, p.height // 20, p.width, p.height)), 75),
}


def main(data: Path) -> None:
    roles = assign_roles(read_photos(data))
    pictures = [decoded(photo, 512) for photo in roles.train + roles.mined]
    details, count = list(map(detail_of, pictures)), len(pictures)
    print(f"{count} photos; pairs of them taken for copies: {len(copies(details))}")
    for name, (edit, quality) in EDITS.items():
        edited = []
        for picture in pictures:
            edit(picture).save(stream := io.BytesIO(), "JPEG", quality=quality)
            edited.append(detail_of(Image.open(stream)))
        pairs = copies(details + edited)
        found = sum(other == one + count for one, other in pairs)
        print(f"{name}: {found / count:.1%} found, {len(pairs) - found} wrong pairs")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
