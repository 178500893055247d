import json

import openpyxl
import pytest

from evaluator.errors import DataError
from evaluator.tables import read_tables, write_table
from tests.support import read, save, voc_xml, wall, write_dataset, write_idea

BOX = 1, 1, 20, 20


@pytest.fixture
def root(tmp_path):
    return write_dataset(tmp_path / "data", per_split=2)


def tags(root, **settings):
    return [(each.structure, each.surface) for each in read(root, **settings).photos]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "image,structure,surface\ntest_00.jpg,old café,brick\n",
        "image,structure,surface\rtest_00.jpg,old\u00a0café\x00,brick\r",
        '"image";"structure";"surface";"notes"\n"test_00.jpg";"old café";"brick";5" long\n',
        "File Name;Structure type;Material\r\nTEST_00.JPG;Old  Café;BRICK \r\ntest_01;n/a;#REF!\r\n",
        "Survey, spring\n\nsurface\tfilename\tstructure\n\t\t\nbrick\ttest_00\told café\n",
        'sep=;\nimage;notes;structure;surface;;\nC:\\photos\\test_00.jpg;"a;b, c";old café;brick;;\n',
        'image, structure, surface\ntest_00.jpg, "old café", brick\ntest_00.jpg,old café,brick\n',
    ],
)
def test_tables_as_people_save_them(root, text, encoding):
    (root / "metadata.csv").write_bytes(text.encode(encoding))
    assert tags(root)[:2] == [("old café", "brick"), ("unknown", "unknown")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("image,surface\ntest_00,brick\ntest_00,plaster\n", "line 3: gives test_00 the surface 'plaster'"),
        ("image,surface\ntest_00,brick,old\n", "line 2: has more cells"),
        ("image,surface\n,brick\n", "line 2: names no image"),
        ('image,surface\ntest_00,"brick\ntest_01,plaster\n', "line 2: has a quote that is not closed"),
        ("image,surface,surface\n", "two columns"),
        ("image,surface\nother,brick\n", "no row names a photo"),
        ("image,role\ntest_00,spare\n", "line 2: the role is 'spare'"),
        ("image,box,surface\ntest_00,first,brick\n", "line 2: expected the number of a box"),
        ("a,b\n1,2\n", "no header"),
    ],
)
def test_ambiguous_tables_are_refused(root, content, cause):
    save(root / "metadata.csv", content)
    with pytest.raises(DataError, match=f"metadata.csv.*{cause}"):
        read(root)


def test_a_workbook_with_merged_cells_and_names_turned_into_numbers(tmp_path):
    for index in (7, 8):
        save(tmp_path / f"00{index}.jpg", wall(index))
        save(tmp_path / f"00{index}.xml", voc_xml((96, 80), [BOX]))
    book = openpyxl.Workbook()
    book.create_sheet().append(["notes"])
    for row in (["Survey"], [], [None, "Photo", "Surface", "Site"], [None, 7, "Brick", 12.0], [None, 8]):
        book.active.append(row)
    book.active.merge_cells("D4:D5")
    book.save(tmp_path / "Survey.xlsx")
    assert [(each.surface, each.group) for each in read(tmp_path).photos] == [
        ("brick", "12"),
        ("unknown", "12"),
    ]


def test_a_table_can_tag_single_boxes(root):
    save(root / "Annotations/test_00.xml", voc_xml((96, 80), [BOX, (30, 30, 50, 50)]))
    save(root / "metadata.csv", "image,box,surface\ntest_00,,plaster\ntest_00,2,brick\n")
    assert [surface for _, surface in read(root).photos[0].tags_by_box] == ["plaster", "brick"]
    save(root / "metadata.csv", "image,box,surface\ntest_00,3,brick\n")
    with pytest.raises(DataError, match=r"tags box 3 of test_00\.jpg, which has 2"):
        read(root)


def test_the_configs_tables_win_and_model_labelled_tags_only_fill_gaps(root, tmp_path):
    save(root / "metadata.csv", "image,surface\ntest_00,brick\ntest_01,brick\n")
    save(tmp_path / "tables/mine.csv", "image,surface\ntest_00,stone\n")
    rows = "test_01,asphalt,asphalt\ntrain_00,asphalt,asphalt\ntrain_01,corrected,asphalt\n"
    save(tmp_path / "tables/proposed.csv", f"image,surface,model-labelled surface\n{rows}")
    photos = read(root, tables=tmp_path / "tables").photos[:4]
    assert [(each.surface, each.proposed) for each in photos] == [
        ("stone", ()),
        ("brick", ()),
        ("asphalt", ("surface",)),
        ("corrected", ()),
    ]


def test_folder_names_are_tags(tmp_path):
    for index, folder in enumerate(("Bridges/train/Brick_walls/images", "silo/load_test/timber")):
        save(tmp_path / folder / f"{index}.jpg", wall(index))
        save(tmp_path / folder / f"{index}.xml", voc_xml((96, 80), [BOX]))
    assert tags(tmp_path) == [("bridge", "masonry"), ("unknown", "unknown")]
    assert [each.split for each in read(tmp_path).photos] == ["train", None]
    assert tags(tmp_path, folders=["structure", "-", "surface"])[1] == ("silo", "timber")


def test_idea_has_a_surface_for_each_box_by_an_editable_map(tmp_path):
    dataset = read(write_idea(tmp_path, 4))
    assert dataset.elements == {"rc column": "concrete", "masonry infill": "masonry"}
    damaged, *_, undamaged = dataset.photos
    assert damaged.boxes.tolist() == [[10, 10, 30.5, 40], [50, 10, 80, 40]]
    assert damaged.tags_by_box == (("ae_building", "concrete"), ("ae_building", "masonry"))
    assert undamaged.own_tags == {("ae_building", "unknown")}
    edited = read(tmp_path, surfaces={"*INFILL": "Plaster"}, structures={"AE_*": "building"})
    assert edited.photos[0].tags_by_box == (("building", "concrete"), ("building", "plaster"))


def test_voc_polygons_and_cvat_attributes(tmp_path):
    points = "<polygon><pt><x>5</x><y>9</y></pt><pt><x>20,5</x><y>3</y></pt></polygon>"
    listed = "<attributes><attribute><name>Surface</name><value>Brick</value></attribute></attributes>"
    save(tmp_path / "a.jpg", wall(0))
    save(tmp_path / "a.xml", f"\n<annotation><object>{listed}<name>c</name>{points}</object></annotation>")
    (only,) = read(tmp_path).photos
    assert (only.boxes.tolist(), only.tags_by_box) == ([[4, 2, 20.5, 9]], (("unknown", "brick"),))


def test_coco_fields_are_tags(tmp_path):
    image = {"id": 1, "file_name": "a.jpg", "structure": "Bridge", "surface": "concrete", "site": 4}
    boxes = [{"image_id": "1", "bbox": BOX, "attributes": own} for own in ({}, {"surface": "Asphalt"})]
    save(tmp_path / "a.jpg", wall(0))
    save(tmp_path / "coco.json", json.dumps({"images": [image], "annotations": boxes}))
    (only,) = read(tmp_path).photos
    assert (only.group, only.tags_by_box) == ("4", (("bridge", "concrete"), ("bridge", "asphalt")))


def test_names_that_look_like_formulas_stay_text_and_read_back(tmp_path):
    write_table(path := tmp_path / "t.csv", ["image", "x"], [("=cmd()", -1.5), ("@a", "+b")])
    assert path.read_text("utf-8-sig").splitlines()[1:] == ["'=cmd(),-1.5", "'@a,'+b"]
    (table,) = read_tables(path, lambda cells: "image" in cells)
    assert [cells for _, cells in table.rows] == [["=cmd()", "-1.5"], ["@a", "+b"]]
