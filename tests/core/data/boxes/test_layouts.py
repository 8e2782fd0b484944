import json
from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import load_data
from layerloom.core.data.boxes.geometry import real
from layerloom.core.data.errors import DataError
from layerloom.core.data.loading import load_recipe
from support.box_files import (
    CLASSES,
    Scene,
    boxes_of,
    boxes_read,
    coco_document,
    complaints,
    names,
    scenes,
    voc_text,
    write,
    write_coco,
    write_voc,
    write_yolo,
)
from support.media_files import save_picture

ALL = scenes(7)
SPLITS = {"train": ALL[:3], "validation": ALL[3:5], "test": ALL[5:]}
FOLDERS = {"train": "train", "validation": "val", "test": "test"}


def voc_with_image_sets(root):
    home = write_voc(root / "VOCdevkit" / "VOC2007", ALL)
    lists = {FOLDERS[split]: some for split, some in SPLITS.items()} | {"trainval": ALL[:5]}
    for name, some in lists.items():
        write(home / "ImageSets" / "Main" / f"{name}.txt", "".join(f"{scene.name}\r\n" for scene in some) + "\n")
    write(home / "ImageSets" / "Main" / "red_test.txt", "p0  1\np1 -1\n")
    write(home / "ImageSets" / "Segmentation" / "val.txt", "p0\n")


def voc_with_trainval_only(root):
    write_voc(root, ALL)
    for name, some in (("trainval", ALL[:5]), ("val", ALL[3:5]), ("test", ALL[5:])):
        write(root / "ImageSets" / f"{name}.txt", "\n".join(scene.name for scene in some))


def voc_side_by_side(root):
    for split, some in SPLITS.items():
        write_voc(root, some, FOLDERS[split], FOLDERS[split])


def ultralytics(root):
    for split, some in SPLITS.items():
        write_yolo(root, some, f"images/{FOLDERS[split]}", f"labels/{FOLDERS[split]}", ("red", "green"))
    write(
        root / "cells.yaml", "path: ../elsewhere\ntrain: images/train\nval: images/val\nnames:\n  1: green\n  0: red\n"
    )


def roboflow_yolo(root):
    for folder, some in zip(("train", "valid", "test"), SPLITS.values(), strict=True):
        write_yolo(root, some, f"{folder}/images", f"{folder}/labels")
    write(root / "data.yaml", "train: ../train/images\nval: ../valid/images\nnc: 2\nnames: ['green', 'red']\n")
    write(root / "README.roboflow.txt", "Exported on a Monday.")


def yaml_with_its_own_names(root):
    for folder, some in zip(("monday", "tuesday", "friday"), SPLITS.values(), strict=True):
        write_yolo(root, some, f"images/{folder}", f"labels/{folder}")
    write(root / "later.txt", "".join(f"./images/friday/{scene.name}.png\n" for scene in SPLITS["test"]))
    write(
        root / "data.yaml",
        "train: [C:\\lab\\images\\monday]\nval: images/tuesday/\ntest: later.txt\nnames: [green, red]",
    )


def darknet(root):
    write_yolo(root, ALL, "obj", "obj")
    write(root / "obj.names", "green\nred\n\n")
    for name, some in zip(("train", "valid", "test"), SPLITS.values(), strict=True):
        write(root / f"{name}.txt", "".join(f"data/obj/{scene.name}.png\n" for scene in some))


def label_img(root):
    """Each folder has its own classes.txt, in an order of its own."""
    for (split, some), classes in zip(SPLITS.items(), (CLASSES, CLASSES[::-1], ("dog", *CLASSES)), strict=True):
        write_yolo(root, some, FOLDERS[split], FOLDERS[split], classes)
        write(root / FOLDERS[split] / "classes.txt", "\n".join(classes))


def coco_itself(root):
    for split, some in SPLITS.items():
        write_coco(root, some, f"{FOLDERS[split]}2017", f"annotations/instances_{FOLDERS[split]}2017.json")
    write(root / "annotations" / "person_keypoints_train2017.json", json.dumps(coco_document(ALL[:1])))


def roboflow_coco(root):
    for folder, some in zip(("train", "valid", "test"), SPLITS.values(), strict=True):
        write_coco(root, some, folder, f"{folder}/_annotations.coco.json")


def coco_with_one_folder(root):
    write_coco(root, ALL, file="all.json")
    for split, some in SPLITS.items():
        write_coco(root, some, file=f"{FOLDERS[split]}.json", prefix="D:\\old\\images\\")


LAYOUTS = [
    *(voc_with_image_sets, voc_with_trainval_only, voc_side_by_side),
    *(ultralytics, roboflow_yolo, yaml_with_its_own_names, darknet, label_img),
    *(coco_itself, roboflow_coco, coco_with_one_folder),
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_boxes_and_splits(tmp_path, layout):
    layout(tmp_path)
    data = load_data(tmp_path)
    assert (data.schema.task, data.schema.classes) == ("detection", CLASSES)
    assert boxes_read(data) == {split: boxes_of(some) for split, some in SPLITS.items()}
    assert complaints(data) == []


@pytest.mark.parametrize("format", ["voc", "yolo", "coco"])
def test_the_same_name_in_two_splits_is_two_pictures(tmp_path, format):
    expected = {}
    for split, scene in zip(FOLDERS, ALL, strict=False):
        folder, some = FOLDERS[split], [Scene("1", scene.boxes)]
        expected[split] = boxes_of(some)
        if format == "coco":
            write_coco(tmp_path, some, f"images/{folder}", f"annotations/{folder}.json")
        else:
            {"voc": write_voc, "yolo": write_yolo}[format](tmp_path, some, f"images/{folder}", f"labels/{folder}")
    write(tmp_path / "classes.txt", "green\nred")
    assert boxes_read(load_data(tmp_path)) == expected


def test_a_mask_with_a_pictures_name_is_not_taken_for_it(tmp_path):
    write_voc(tmp_path, ALL)
    save_picture(tmp_path / "SegmentationClass" / "p1.png", np.zeros((60, 80), np.uint8))
    data = load_data(tmp_path, validation=0)
    assert all("JPEGImages" in file for file in data.train.origins.files)
    assert names(data, "SegmentationClass", "no labels")


def test_a_voc_file_goes_by_its_own_name_and_else_by_the_one_inside(tmp_path):
    write_voc(tmp_path, ALL[:2], "", "")
    write(tmp_path / "p0.xml", voc_text(ALL[0], filename="p1.png"))
    write(tmp_path / "label 7.xml", voc_text(ALL[2]))
    ALL[2].save(tmp_path)
    assert boxes_read(load_data(tmp_path, validation=0)) == {"train": boxes_of(ALL[:3])}


def test_a_yaml_or_coco_file_stands_for_its_data_set(tmp_path):
    roboflow_yolo(tmp_path / "yolo")
    coco_itself(tmp_path / "coco")
    assert boxes_read(load_data(tmp_path / "yolo" / "data.yaml"))["test"] == boxes_of(SPLITS["test"])
    one = load_data(tmp_path / "coco" / "annotations" / "instances_val2017.json", validation=0)
    assert boxes_read(one) == {"train": boxes_of(SPLITS["validation"])}


def test_yolo_classes_without_names_are_numbers_and_yaml_names_stay_text(tmp_path):
    data = load_data(write_yolo(tmp_path, ALL))
    assert data.schema.classes == ("0", "1")
    assert names(data, "classes.txt")
    write(tmp_path / "data.yaml", "names: [no, 1.10]")
    assert load_data(tmp_path).schema.classes == ("1.10", "no")


def test_yolo_outlines_keypoints_and_confidences_give_their_boxes(tmp_path):
    write_yolo(tmp_path, ALL[:1])
    write(tmp_path / "labels" / "p0.txt", "0 0.25 0.5 0.5 0.25 0.75 0.5 0.5 1\n0\t0,5 0,5 0,5 0,5 0.93\n")
    assert boxes_read(load_data(tmp_path))["train"]["p0"] == [("0", 20, 15, 60, 60), ("0", 20, 15, 60, 45)]
    write(tmp_path / "labels" / "p0.txt", "0 0.5 0.5 0.5 0.5 0.1 0.1 0.9 0.9\n")
    write(tmp_path / "data.yaml", "kpt_shape: [2, 2]\nnames: [fly]")
    assert boxes_read(load_data(tmp_path))["train"]["p0"] == [("fly", 20, 15, 60, 45)]


def test_folders_of_classes_stay_classes_beside_other_text(tmp_path):
    for scene, folder in zip(ALL, "ababab", strict=False):
        scene.save(tmp_path / folder)
        write(tmp_path / folder / f"{scene.name}.txt", "A photo of 2 red boxes, at 40 x")
    write(tmp_path / "meta.xml", "<microscope><annotations/></microscope>")
    write(tmp_path / "meta.json", '{"images": ["p0.png"]}')
    assert load_data(tmp_path).schema.task == "classification"
    with pytest.raises(DataError, match="no Pascal VOC, YOLO or COCO labels"):
        load_data(tmp_path, task="detection")


def test_another_task_uses_the_folders_of_a_set_that_has_boxes_too(tmp_path):
    write_voc(tmp_path, ALL[:3], "a", "a")
    write_voc(tmp_path, ALL[3:], "b", "b")
    assert load_data(tmp_path).schema.classes == CLASSES
    by_folder = load_data(tmp_path, task="classification")
    assert by_folder.schema.classes == ("a", "b")
    assert load_recipe(replace(by_folder.recipe, task=None)).schema == by_folder.schema
    assert load_recipe(load_data(tmp_path).recipe).schema.task == "detection"


def test_of_two_formats_the_fuller_is_used_and_the_other_named(tmp_path):
    write_coco(tmp_path, ALL)
    write_voc(tmp_path, ALL[:1], "images")
    data = load_data(tmp_path, validation=0)
    assert len(data.train) == len(ALL)
    assert names(data, "Only its COCO JSON labels", "Pascal VOC")


def test_validation_takes_its_share_of_a_rare_class(tmp_path):
    some = [Scene(f"p{n}", [("red", 1, 1, 20, 20), *[("green", 40, 9, 60, 30)] * (n < 4)]) for n in range(16)]
    write_voc(tmp_path, some)
    for seed in range(4):
        held = load_data(tmp_path, validation=0.25, split_seed=seed).validation
        assert np.bincount(real(held.targets["y"][held.rows])[:, 0].astype(int)).tolist() == [1, 4]


def test_a_sheet_keeps_groups_on_one_side(tmp_path):
    folder = write_voc(tmp_path / "cells", scenes(12))
    sheet = write(tmp_path / "slides.csv", "file,slide\n" + "".join(f"p{n}.png,s{n // 3}\n" for n in range(12)))
    joined = load_data(folder, joined=sheet, group="slide", validation=0.25)
    assert len({int(name[1:]) // 3 for name in boxes_read(joined)["validation"]}) == 1
    assert (len(joined.validation), complaints(joined)) == (3, [])
    assert boxes_read(load_data(sheet, joined=folder, group="slide", validation=0.25)) == boxes_read(joined)
    sheet.rename(folder / "slides.csv")
    assert boxes_read(load_data(folder, group="slide", validation=0.25)) == boxes_read(joined)
    with pytest.raises(DataError, match="no column “plate”"):
        load_data(folder, group="plate")


def test_a_changed_label_is_read_though_the_pictures_are_cached(tmp_path):
    before = load_data(write_voc(tmp_path, ALL), validation=0)
    assert load_data(tmp_path, validation=0).recipe == before.recipe
    write(tmp_path / "Annotations" / "p0.xml", voc_text(Scene("p0", [("green", 2, 3, 30, 40)])))
    after = load_data(tmp_path, validation=0)
    assert boxes_read(after)["train"]["p0"] == [("green", 2, 3, 30, 40)]
    assert after.recipe.fingerprint != before.recipe.fingerprint
    assert after.train.inputs["x"].filename == before.train.inputs["x"].filename


def test_bccd(shared):
    data = load_data(shared / "data" / "bccd")
    assert [len(split) for split in data.splits.values()] == [205, 87, 72]
    assert (data.schema.inputs[0].shape, data.schema.boxes.scale) == ((3, 192, 256), 0.4)
    counts = np.bincount(real(data.train.targets["y"])[:, 0].astype(int)).tolist()
    assert dict(zip(data.schema.classes, counts, strict=True)) == {"Platelets": 361, "RBC": 4153, "WBC": 372}
    assert len(data.problems) == 2
    assert names(data, "BloodImage_00338.xml", "empty")
    assert names(data, "BloodImage_00343.xml", "empty")
