import numpy as np
import pytest
from PIL import ExifTags, Image

from evaluator.errors import DataError
from evaluator.pictures import view
from tests.support import OPEN_CRACKS, read, voc_xml, write_dataset


@pytest.fixture
def root(tmp_path):
    return write_dataset(tmp_path / "data", per_split=2)


def first(root, xml=None, **conventions):
    if xml:
        (root / "Annotations/test_00.xml").write_text(xml)
    return read(root, **conventions).photos[0]


def test_corners_are_one_based_inclusive_clipped_and_in_any_order(root):
    rng = np.random.default_rng(0)
    corners = rng.integers(1, 80, (50, 4))
    expected = [[min(a, c) - 1, min(b, d) - 1, max(a, c), max(b, d)] for a, b, c, d in corners]
    assert first(root, voc_xml((96, 80), corners)).boxes.tolist() == expected
    assert first(root, voc_xml((0, 0), [(-4, 2.5, 300, 7)])).boxes.tolist() == [[0, 1.5, 96, 7]]
    assert first(root, voc_xml((96, 80), [(0, 0, 9, 9)]), zero_based=True).boxes.tolist() == [[0, 0, 10, 10]]


def test_expansion_stops_at_the_edge(root):
    assert first(root, voc_xml((96, 80), [(2, 11, 95, 20)])).expanded(3).boxes.tolist() == [[0, 7, 96, 23]]


def test_letter_case_and_system_files_do_not_matter(root):
    clean = [(each.boxes.tolist(), each.surface, each.split) for each in read(root).photos]
    (root / "JPEGImages/test_00.jpg").rename(root / "JPEGImages/test_00.JPG")
    (root / "JPEGImages/._test_01.jpg").write_bytes(b"\0")
    (root / "JPEGImages/Thumbs.db").write_bytes(b"\0")
    label = root / "Annotations/val_00.xml"
    label.write_text(label.read_text().upper())
    (root / "Annotations").rename(root / "annotations")
    assert [(each.boxes.tolist(), each.surface, each.split) for each in read(root).photos] == clean


def test_all_problems_are_listed_at_once(root):
    (root / "Annotations/test_00.xml").unlink()
    (root / "Annotations/test_01.xml").write_text("<annotation>")
    (root / "Annotations/val_00.xml").write_text(voc_xml((96, 80), [(200, 1, 300, 9)]))
    (root / "Annotations/val_01.xml").write_text(voc_xml((192, 160), []))
    (root / "Annotations/train_00.xml").write_text(voc_xml((96, 80), [(1, "nan", 5, 5)]))
    cut = root / "JPEGImages/train_01.jpg"
    cut.write_bytes(cut.read_bytes()[:1500])
    (root / "ImageSets/Main/val.txt").write_text("val_00\nlost")
    with pytest.raises(DataError) as caught:
        read(root)
    for expected in (
        "test_00.jpg: has no XML",
        "test_01.xml: not readable as XML",
        "val_00.xml: object 1 lies outside",
        "val_01.xml: is for (192, 160)",
        "train_00.xml: object 1, ymin: expected a number",
        "train_01.jpg: not readable",
        "lists lost",
        "val_01.jpg: is in no list",
    ):
        assert expected in str(caught.value)


@pytest.mark.parametrize(("folder", "notes"), [("SegmentationObject", 0), ("Extra", 1)])
def test_pictures_outside_jpegimages_are_noted_unless_they_are_its_masks(root, folder, notes):
    (root / folder).mkdir()
    Image.new("L", (96, 80)).save(root / folder / "test_00.png")
    assert sum("test_00.png" in note for note in read(root).remarks.notes) == notes


def test_classes(root):
    assert len(first(root, voc_xml((96, 80), [(1, 1, 9, 9)], "Spalling")).boxes) == 0
    assert "'spalling' are not cracks" in read(root).remarks.notes[0]
    with pytest.raises(DataError, match="name those that are cracks"):
        first(root, voc_xml((96, 80), [(1, 1, 9, 9)], "shear crack"))
    assert len(first(root, classes=["Shear Crack", "crack"]).boxes) == 1
    with pytest.raises(DataError, match="no class 'fissure'"):
        first(root, classes=["fissure"])
    for label in (root / "Annotations").iterdir():
        label.write_text(voc_xml((96, 80), [(1, 1, 9, 9)], "fissura"))
    assert len(first(root).boxes) == 1


def test_exif_rotation_follows_the_labels(root):
    def save(orientation):
        picture, exif = Image.new("RGB", (96, 80), "white"), Image.Exif()
        picture.paste("black", (0, 0, 16, 16))
        exif[ExifTags.Base.Orientation] = orientation
        picture.save(root / "JPEGImages/test_00.jpg", exif=exif)

    def boxed_brightness(photo):
        return np.mean(view(photo, 96).crop(photo.boxes[0].tolist()))

    save(6)
    assert boxed_brightness(first(root, voc_xml((96, 80), [(1, 1, 16, 16)]))) < 10
    assert boxed_brightness(first(root, voc_xml((80, 96), [(65, 1, 80, 16)]))) < 10
    save(3)
    with pytest.raises(DataError, match=r"set labels\.exif"):
        first(root, voc_xml((96, 80), [(81, 65, 96, 80)]))
    assert boxed_brightness(first(root, exif="upright")) < 10


def test_a_rotated_tiff_is_turned_once(root):
    (root / "JPEGImages/test_00.jpg").unlink()
    picture = Image.new("RGB", (96, 80), "white")
    picture.paste("black", (0, 0, 16, 16))
    picture.save(root / "JPEGImages/test_00.tif", tiffinfo={ExifTags.Base.Orientation: 6})
    assert view(first(root, voc_xml((80, 96), [(65, 1, 80, 16)])), 96).getpixel((72, 8)) == (0, 0, 0)
    with pytest.raises(DataError, match="is for"):
        first(root, voc_xml((96, 80), [(1, 1, 16, 16)]))


def test_sixteen_bit_photos_keep_their_brightness(root):
    (root / "JPEGImages/test_00.jpg").unlink()
    Image.fromarray(np.full((80, 96), 100 * 256, np.uint16)).save(root / "JPEGImages/test_00.png")
    assert np.mean(view(first(root), 48)) == 100


@pytest.mark.skipif(not OPEN_CRACKS.exists(), reason="needs open-cracks")
def test_open_cracks_has_its_published_counts():
    photos = read(OPEN_CRACKS).photos
    assert (len(photos), sum(len(each.boxes) for each in photos)) == (896, 1182)
