import json

import numpy as np
import pytest

from layerloom.core import load_data
from layerloom.core.data.boxes.geometry import real
from layerloom.core.data.errors import DataError
from support.box_files import (
    Scene,
    boxes_of,
    boxes_read,
    coco_document,
    complaints,
    names,
    scenes,
    voc_object,
    voc_text,
    write,
    write_coco,
    write_voc,
    write_yolo,
    yolo_text,
)

ALL = scenes(4)


def read(folder, **choices):
    data = load_data(folder, validation=0, **choices)
    return data, boxes_read(data)["train"]


@pytest.mark.parametrize(
    ("corners", "word", "kept"),
    [
        ((9, 9, 9, 30), "empty", None),
        ((30, 40, 11, 21), "inverted", (10, 20, 30, 40)),
        ((61, 41, 95, 70), "partly out of frame", (60, 40, 80, 60)),
        ((90, 5, 99, 20), "wholly outside", None),
        (("nan", 5, 20, 20), "not a number", None),
        ((5, 5, "1e999", 20), "not a number", None),
    ],
)
def test_a_faulty_box_is_named_and_the_rest_of_its_picture_is_used(tmp_path, corners, word, kept):
    write_voc(tmp_path, ALL)
    write(tmp_path / "Annotations" / "p0.xml", voc_text(ALL[0], more=voc_object("red", *corners)))
    data, boxes = read(tmp_path)
    assert boxes["p0"] == ALL[0].boxes + ([("red", *kept)] if kept else [])
    assert len(complaints(data)) == 1
    assert names(data, "p0.xml, object 2", word)
    assert data.problems[0].files == (str(tmp_path / "JPEGImages" / "p0.png"),)


def test_a_repeated_box_counts_once(tmp_path):
    data, boxes = read(write_voc(tmp_path, [Scene("p0", ALL[0].boxes * 2)]))
    assert boxes["p0"] == ALL[0].boxes
    assert names(data, "object 2", "copy")


@pytest.mark.parametrize("writer", [write_voc, write_yolo, write_coco])
def test_pictures_and_labels_without_each_other_are_named(tmp_path, writer):
    writer(tmp_path, [*ALL, Scene("blank", [])], "images")
    write(tmp_path / "classes.txt", "green\nred")
    (tmp_path / "images" / "p3.png").unlink()
    Scene("forgotten", ALL[0].boxes).save(tmp_path / "images")
    data, boxes = read(tmp_path)
    assert boxes == boxes_of(ALL[:3]) | {"blank": []}
    assert len(complaints(data)) == 3
    assert names(data, "p3.", "picture is not in the folder")
    assert names(data, "forgotten.png", "no labels")
    assert names(data, "blank.png", "nothing to find")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<annotation>\n<object>\n</annotation>", "damaged at line 3"),
        ("", "damaged"),
        ('<!DOCTYPE a [<!ENTITY x "red">]>' + voc_text(ALL[0]).replace("red", "&x;"), "entity"),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "name.txt">]>' + voc_text(ALL[0]).replace("red", "&x;"), "entity"),
        (voc_text(Scene("p0", []), more="<object><name>red</name></object>"), "none of its objects"),
        (voc_text(Scene("p0", []), more=voc_object("red", 5, 5, 5, 5)), "none of its boxes"),
    ],
)
def test_a_picture_whose_labels_cant_be_read_is_not_taken_as_empty(tmp_path, text, cause):
    write_voc(tmp_path, ALL)
    write(tmp_path / "Annotations" / "p0.xml", text)
    data, boxes = read(tmp_path)
    assert boxes == boxes_of(ALL[1:])
    assert names(data, "p0.xml", "skipped", cause)
    assert not names(data, "no labels")


def test_no_name_in_a_label_file_leaves_the_folder(tmp_path):
    outside = Scene("outside", ALL[0].boxes)
    path = outside.save(tmp_path)
    voc, coco, yolo = write_voc(tmp_path / "v", ALL), write_coco(tmp_path / "c", ALL), write_yolo(tmp_path / "y", ALL)
    for number, name in enumerate((path, "../outside.png", "../../outside.png")):
        write(voc / "Annotations" / f"{number}.xml", voc_text(outside, filename=name))
        write(coco / f"{number}.json", json.dumps(coco_document([outside], name.removesuffix("outside.png"))))
    write(tmp_path / "outside.txt", yolo_text(outside))
    write(yolo / "data.yaml", f"train: [images, .., {tmp_path}]\nnames: [green, red]")
    for folder in (voc, coco, yolo):
        assert read(folder)[1] == boxes_of(ALL)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "gb18030"])
def test_class_names_keep_their_letters(tmp_path, encoding):
    name = "红细胞" if encoding == "gb18030" else "Blütenstaub & Co"
    scene = Scene("p0", [(name, 1, 2, 30, 40)])
    declaration = '<?xml version="1.0" encoding="gb18030"?>' * (encoding == "gb18030")
    write_voc(tmp_path, [scene])
    (tmp_path / "Annotations" / "p0.xml").write_text(declaration + voc_text(scene), encoding=encoding)
    assert read(tmp_path)[1] == boxes_of([scene])


def test_spellings_of_a_class_are_merged(tmp_path):
    write_voc(tmp_path, [*ALL, Scene("odd", [("RED", 1, 2, 30, 40)])])
    data, boxes = read(tmp_path)
    assert boxes["odd"] == [("red", 1, 2, 30, 40)]
    assert names(data, "odd.png", "“RED”")
    assert read(tmp_path, match_case=True)[0].schema.classes == ("green", "RED", "red")


def test_voc_corners_count_from_0_if_any_does(tmp_path):
    write_voc(tmp_path, ALL[:1])
    write(tmp_path / "Annotations" / "p0.xml", voc_text(Scene("p0", []), more=voc_object("red", 0, 10, 20, 30)))
    assert read(tmp_path)[1] == {"p0": [("red", 0, 10, 20, 30)]}


def test_difficult_objects_and_crowds_are_ignored_and_parts_are_no_objects(tmp_path):
    voc, coco = write_voc(tmp_path / "v", ALL), write_coco(tmp_path / "c", ALL)
    part = voc_object("hand", 1, 1, 5, 5).replace("object>", "part>")
    hard = voc_object("green", 41, 1, 60, 30, f"<difficult>1</difficult>{part}")
    write(voc / "Annotations" / "p0.xml", voc_text(ALL[0], more=hard))
    document = coco_document(ALL)
    document["annotations"].append({"image_id": 5.0, "category_id": "17", "bbox": [40, 0, 20, 30], "iscrowd": 1})
    write(coco / "annotations.json", json.dumps(document))
    for is_crowd, folder in enumerate((voc, coco)):
        data, boxes = read(folder, image_size=(60, 80))
        assert boxes == boxes_of(ALL)
        assert real(data.train.origins.ignored).tolist() == [[0, 40, 0, 60, 30, is_crowd]]
        assert any("neither learned nor scored: 1 object" in note for note in data.notes)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2 .5 .5 .2 .2", "class 2"),
        ("red .5 .5 .2 .2", "whole number"),
        ("0 .5 .5 .2", "four"),
        ("0 9 9 20 20", "frac"),
    ],
)
def test_a_faulty_yolo_line_is_named(tmp_path, line, cause):
    write_yolo(tmp_path, ALL)
    write(tmp_path / "classes.txt", "green\nred")
    write(tmp_path / "labels" / "p0.txt", f"{yolo_text(ALL[0])}\n{line}")
    data, boxes = read(tmp_path)
    assert boxes == boxes_of(ALL)
    assert names(data, "p0.txt, line 3", cause)


@pytest.mark.parametrize(
    ("change", "cause"), [({"image_id": 6}, "image_id"), ({"category_id": 4}, "category_id"), ({"bbox": [1]}, "bbox")]
)
def test_a_faulty_coco_annotation_is_named(tmp_path, change, cause):
    write_coco(tmp_path, ALL)
    document = coco_document(ALL)
    document["annotations"].append(document["annotations"][0] | {"id": 99} | change)
    write(tmp_path / "annotations.json", json.dumps(document))
    data, boxes = read(tmp_path)
    assert boxes == boxes_of(ALL)
    assert names(data, "annotation 99", cause)


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("annotations.json", json.dumps(coco_document(ALL))[:-9], "line 1, column .* damaged"),
        ("annotations.json", json.dumps(coco_document(ALL))[:300], "line 1, column .* damaged"),
        ("annotations.json", json.dumps(coco_document(ALL) | {"images": [{"id": 5}] * 2}), "two images"),
        ("annotations.json", json.dumps(coco_document(ALL) | {"images": 3}), "“images” must be a list"),
        ("annotations.json", json.dumps(coco_document(ALL, "gone-")), "gone-p0.png.* not in the folder"),
        ("data.yaml", "nc: 2\nnames: [green, red", "line 2: its YAML is damaged"),
        ("data.yaml", "names: {green: red}", "must list the classes"),
    ],
)
def test_a_file_that_everything_depends_on_is_refused_by_name(tmp_path, file, text, cause):
    (write_yolo if file.endswith("yaml") else write_coco)(tmp_path, ALL)
    write(tmp_path / file, text)
    with pytest.raises(DataError, match=f"{file}.*{cause}"):
        load_data(tmp_path)


def test_faults_in_split_lists_are_named(tmp_path):
    write_voc(tmp_path, ALL)
    write(tmp_path / "ImageSets" / "Main" / "train.txt", "p0\np1\nlost\n")
    write(tmp_path / "ImageSets" / "Main" / "test.txt", "p1\np2\n")
    data = load_data(tmp_path, validation=0)
    assert boxes_read(data) == {"train": boxes_of(ALL[:2]), "test": boxes_of(ALL[2:3])}
    assert names(data, "train.txt, line 3", "lost")
    assert names(data, "p1.png", "test.txt too")
    assert names(data, "p3.png", "in none")


def test_a_damaged_picture_is_skipped_and_a_copy_across_splits_is_named(tmp_path):
    write_voc(tmp_path, ALL, "train", "train")
    write_voc(tmp_path, ALL[:1], "test", "test")
    (tmp_path / "train" / "p1.png").write_bytes(b"\x89PNG")
    data, boxes = read(tmp_path)
    assert list(boxes) == ["p0", "p2", "p3"]
    assert names(data, "p1.png", "damaged")
    assert names(data, "p0.png", "training and test splits")
    assert np.isfinite(data.train.targets["y"]).all()
