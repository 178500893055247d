from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image, ImageDraw
from PIL.ExifTags import GPS, IFD, Base

from evaluator.grouping.copies import copies, detail_of
from evaluator.grouping.groups import grouped
from evaluator.grouping.roles import assign_roles
from evaluator.grouping.sites import SiteLimits
from evaluator.photo import Capture
from tests.support import photo, read, save, voc_xml, wall

NOON = datetime(2016, 8, 25, 12)


def sets(photos, **limits):
    members = defaultdict(str)
    for each in grouped(photos, SiteLimits(**limits)).photos:
        members[each.group] += each.id
    return sorted(members.values())


def shot(name, minutes=0, north_m=None, camera="drone", **tags):
    place = None if north_m is None else (42.6 + north_m / 111_195, 13.3)
    return photo(name, capture=Capture(camera, NOON + timedelta(minutes=minutes), place), **tags)


@pytest.mark.parametrize("seed", range(3))
def test_resized_recompressed_and_turned_copies_leave_the_sealed_role(tmp_path, seed):
    originals = [wall(10 * seed + index, (320, 240)) for index in range(8)]
    turns = list(Image.Transpose)
    copied = [originals[0].resize((160, 120)), originals[1], originals[2].transpose(turns[seed * 3])]
    for split, pictures in (
        ("train", originals[:4]),
        ("val", originals[4:6]),
        ("test", copied + originals[6:]),
    ):
        for index, picture in enumerate(pictures):
            save(tmp_path / f"{split}/{split}{index}.jpg", picture, quality=40 if split == "test" else 90)
            save(tmp_path / f"{split}/{split}{index}.xml", voc_xml(picture.size, []))
    grouping = grouped(read(tmp_path).photos, SiteLimits())
    assert grouping.copies == [(f"test{index}", f"train{index}") for index in range(3)]
    roles = assign_roles(grouping.photos).ids()
    assert (roles["moved"], roles["sealed"]) == (["test0", "test1", "test2"], ["test3", "test4"])


def test_like_cracks_on_other_walls_and_blank_photos_are_no_copies():
    pictures = [wall(seed, (320, 240)) for seed in range(200)] + [Image.new("L", (50, 50), v) for v in (0, 9)]
    for picture in pictures[:200]:
        ImageDraw.Draw(picture).line((20, 30, 300, 200), "black", 4)
    assert copies(list(map(detail_of, pictures))) == []


def test_a_copy_follows_its_original_and_so_do_augmented_ones():
    original = photo("wall_7", digest="1")
    assert {
        each.group for each in grouped([photo("a copy of it", digest="1"), original], SiteLimits()).photos
    } == {"wall_7"}
    assert len(sets([photo(name) for name in ("a_jpg.rf.1f", "a_jpg.rf.2e", "b_jpg.rf.3d")])) == 2


def test_sites_go_by_place_and_where_that_is_lacking_by_time():
    flight = [shot("a", 0, 0), shot("b", 1, 15), shot("c", 1.5, 30), shot("d", 2, 200), shot("e", 2000, 205)]
    phone = [shot("f", 0, camera="phone"), shot("g", 1.5, camera="phone"), shot("h", 9, camera="phone")]
    assert sets([*flight, *phone, photo("i")]) == ["abc", "de", "fg", "h", "i"]
    assert sets(flight + phone, distance_m=0, minutes=0) == list("abcdefgh")


def test_given_groups_stay_apart_and_a_newcomer_joins_its_site():
    assert sets([shot("a", 0, 0, group="north"), shot("b", 0, 1, group="south")]) == ["a", "b"]
    joined = grouped([shot("a", 0, 0, group="north"), shot("b", -5, 5)], SiteLimits())
    assert [each.group for each in joined.photos] == ["north", "north"]


def test_exif_time_and_place_are_read_and_broken_ones_passed_over(tmp_path):
    cases = {"a": ("2016:08:25 12:00:00", (33.0, 30.0, 36.0)), "b": ("0000:00:00 00:00:00", (0.0, 0.0, 0.0))}
    for seed, (name, (time, degrees)) in enumerate(cases.items()):
        exif = Image.Exif()
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = time
        place = {GPS.GPSLatitude: degrees, GPS.GPSLatitudeRef: "S", GPS.GPSLongitude: degrees}
        exif.get_ifd(IFD.GPSInfo).update(place)
        save(tmp_path / f"{name}.jpg", wall(seed), exif=exif)
    good, broken = (each.capture for each in read(tmp_path, unlabelled="undamaged").photos)
    assert good.time == NOON
    assert np.allclose(good.place_deg, (-33.51, 33.51))
    assert broken == Capture()
