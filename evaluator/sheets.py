"""Contact sheets: photos with their boxes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from PIL import Image, ImageDraw

from evaluator.boxes import Boxes
from evaluator.matching import Match
from evaluator.photo import Photo

_TILE_PX, _COLUMNS, _TILES, _CAPTION_PX = 256, 6, 24, 16
_TRUE, _MISSED, _FALSE_ALARM, _HIT = "lime", "red", "yellow", "deepskyblue"


def overlay(photo: Photo, long_side_px: int, layers: dict[str, Boxes] | None = None) -> Image.Image:
    """The photo with boxes by colour; by default its true boxes."""
    picture = photo.picture(long_side_px)
    scale = [picture.width / photo.width, picture.height / photo.height] * 2
    for colour, boxes in (layers or {_TRUE: photo.boxes}).items():
        for left, top, right, bottom in boxes * scale:
            ImageDraw.Draw(picture).rectangle(
                (left, top, max(left, right - 1), max(top, bottom - 1)), outline=colour
            )
    return picture


def label_sheet(photos: Sequence[Photo]) -> Image.Image:
    """An even sample of the photos."""
    count = min(_TILES, len(photos))
    chosen = [photos[index * len(photos) // count] for index in range(count)]
    return _sheet([(photo, overlay(photo, _TILE_PX)) for photo in chosen], "green: labelled crack")


def failure_sheet(matches: Sequence[Match], confidence: float) -> Image.Image:
    """The photos with most failures, taken from each slice in turn."""

    def failures(each: Match) -> int:
        return int(each.missed(confidence).sum() + each.false_alarms(confidence).sum())

    by_slice = defaultdict(list)
    for each in sorted(filter(failures, matches), key=failures, reverse=True):
        by_slice[each.photo.structure, each.photo.surface].append(each)
    tiles = []
    for each in [each for turn in zip_longest(*by_slice.values()) for each in turn if each][:_TILES]:
        missed, found = each.missed(confidence), each.detections
        layers = {
            _HIT: found.boxes[each.hits[0] & (found.scores >= confidence)],
            _FALSE_ALARM: found.boxes[each.false_alarms(confidence)],
            _TRUE: each.photo.boxes[~missed],
            _MISSED: each.photo.boxes[missed],
        }
        tiles.append((each.photo, overlay(each.photo, _TILE_PX, layers)))
    legend = "red: missed crack    yellow: false alarm    green: found crack    blue: its prediction"
    return _sheet(tiles, f"{legend}    (confidence {confidence:.2f})")


def _sheet(tiles: list[tuple[Photo, Image.Image]], legend: str) -> Image.Image:
    width, height = _TILE_PX + 4, _TILE_PX + _CAPTION_PX + 4
    sheet = Image.new("RGB", (_COLUMNS * width, _CAPTION_PX + -(-len(tiles) // _COLUMNS) * height), "white")
    pen = ImageDraw.Draw(sheet)
    pen.text((2, 1), legend, "black", font_size=12)
    for index, (photo, picture) in enumerate(tiles):
        left, top = index % _COLUMNS * width + 2, index // _COLUMNS * height + _CAPTION_PX
        pen.text((left, top + 2), f"{photo.surface}: {photo.id}"[:40], "black", font_size=11)
        sheet.paste(picture, (left, top + _CAPTION_PX))
    return sheet
