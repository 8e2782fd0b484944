"""What labelling tools write when they are not asked for VOC, YOLO or COCO, and their habits when they are."""

import json

import pytest

from layerloom.core import load_data
from layerloom.core.data.errors import DataError
from support.box_files import (
    Scene,
    boxes_of,
    boxes_read,
    coco_document,
    complaints,
    names,
    scenes,
    write,
    write_yolo,
)

ALL = [*scenes(5), Scene("blank", [])]
ONE = [Scene("p", [])]


def read(path, **choices):
    return boxes_read(load_data(path, validation=0, **choices))["train"]


def saved(folder, some):
    for scene in some:
        scene.save(folder)


def cvat(folder, some, more=""):
    def image(scene):
        shapes = "".join(
            f'<box label="{name}" occluded="0" xtl="{x1}.00" ytl="{y1}.00" xbr="{x2}.00" ybr="{y2}.00"></box>'
            for name, x1, y1, x2, y2 in scene.boxes
        )
        return f'<image name="{scene.name}.png" width="80" height="60"><tag label="day"/>{shapes}{more}</image>\n'

    saved(folder / "images", some)
    text = f'<?xml version="1.0"?>\n<annotations>\n  <version>1.1</version>{"".join(map(image, some))}</annotations>'
    return write(folder / "annotations.xml", text)


def region(name, x1, y1, x2, y2, **more):
    place = {"x": x1 / 0.8, "y": y1 / 0.6, "width": (x2 - x1) / 0.8, "height": (y2 - y1) / 0.6}
    return {"original_width": 80, "original_height": 60, "value": {**place, "rectanglelabels": [name], **more}}


def task(name, regions, **more):
    guess = [{"result": [region("guess", 1, 1, 9, 9)]}]
    data = {"note": "text", "slide": f"/data/upload/3/12345678-{name}.png"}
    return {"id": 1, "annotations": [{"result": regions, **more}], "predictions": guess, "data": data}


def label_studio(folder, some):
    saved(folder, some)
    tasks = [task(scene.name, [region(*box) for box in scene.boxes]) for scene in some]
    return write(folder / "project-3.json", json.dumps(tasks))


def label_studio_min(folder, some):
    saved(folder, some)
    tasks = [
        {"image": f"/data/local-files/?d=lab%20two/{each.name}.png", "label": [region(*b)["value"] for b in each.boxes]}
        for each in some
    ]
    return write(folder / "project-3.json", json.dumps(tasks))


def sheet(folder, some, header="filename,width,height,class,xmin,ymin,xmax,ymax", size=lambda *_: (80, 60)):
    saved(folder, some)
    lines = [
        ",".join(map(str, (f"{scene.name}.png", *(size(*box[1:]) if scene.boxes else (80, 60)), *box)))
        for scene in some
        for box in scene.boxes or [[""] * 5]
    ]
    return write(folder / "_annotations.csv", "\n".join([header, *lines]))


def sheet_with_the_boxes_sizes(folder, some):
    header = "Image,Width,Height,Label,X min,Y min,X max,Y max"
    return sheet(folder, some, header, lambda x1, y1, x2, y2: (x2 - x1, y2 - y1))


@pytest.mark.parametrize("tool", [cvat, label_studio, label_studio_min, sheet, sheet_with_the_boxes_sizes])
def test_the_folder_or_its_label_file_gives_the_boxes(tmp_path, tool):
    file = tool(tmp_path, ALL)
    assert read(tmp_path) == read(file) == boxes_of(ALL)


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        ('<box label="red" xtl="10" ytl="20" xbr="50" ybr="30" rotation="90.00"/>', (25, 5, 35, 45)),
        ('<ellipse label="red" cx="30" cy="25" rx="20" ry="5" rotation="270"/>', (25, 5, 35, 45)),
        ('<polygon label="red" points="10.0,20.0;50.0,22.0;30.0,41.0"/>', (10, 20, 50, 41)),
        ('<mask label="red" rle="1, 2" left="10" top="20" width="7" height="9"/>', (10, 20, 17, 29)),
    ],
)
def test_cvats_shapes_give_the_box_round_them(tmp_path, shape, box):
    cvat(tmp_path, ONE, shape + '<points label="red" points="1,2"/>')
    data = load_data(tmp_path, validation=0)
    assert boxes_read(data)["train"] == {"p": [("red", *box)]}
    assert names(data, "annotations.xml", "p.png", "“points” encloses nothing")


def test_cvats_tags_alone_are_no_boxes_and_its_tracks_are_refused(tmp_path):
    file = cvat(tmp_path, [Scene(f"p{number}", []) for number in range(3)])
    assert not load_data(tmp_path).schema.boxes
    write(file, "<annotations><version>1.1</version><track/></annotations>")
    with pytest.raises(DataError, match=r"annotations\.xml.*CVAT for images"):
        load_data(tmp_path)


@pytest.mark.parametrize(
    ("value", "box"),
    [
        (region("red", 30, 10, 70, 20, rotation=90)["value"], (20, 10, 30, 50)),
        ({"x": 50, "y": 50, "radiusX": 25, "radiusY": 10, "rotation": 90, "ellipselabels": ["red"]}, (34, 10, 46, 50)),
        ({"points": [[10, 10], [50, 20], [25, 50]], "polygonlabels": ["red"]}, (8, 6, 40, 30)),
    ],
)
def test_label_studios_regions_give_the_box_round_them(tmp_path, value, box):
    saved(tmp_path, ONE)
    write(tmp_path / "export.json", json.dumps([task("p", [region("", 0, 0, 0, 0) | {"value": value}])]))
    assert read(tmp_path) == {"p": [("red", *box)]}


def test_a_task_that_was_skipped_or_is_unreadable_is_not_taken_as_empty(tmp_path):
    tasks = json.loads((file := label_studio(tmp_path, ALL[:4])).read_text())
    tasks[1:] = task("p1", [], was_cancelled=True), task("p2", [region("red", 1, 1, 9, 9, x=None)]), task("p3", [])
    tasks[3]["annotations"] = []
    write(file, json.dumps(tasks))
    data = load_data(tmp_path, validation=0)
    assert boxes_read(data)["train"] == boxes_of(ALL[:1])
    assert names(data, "p1.png", "p3.png", "no labels")
    assert names(data, "task 3", "not a number")


@pytest.mark.parametrize(
    ("written", "is_found"),
    [("images/day%201%20(2).png", True), ("images\\09afc3d1-day_1_2.png", True), ("20240131-day_1_2.png", False)],
)
def test_a_name_that_a_web_tool_changed_finds_its_picture(tmp_path, written, is_found):
    some = [ALL[0], Scene("day 1 (2)", ALL[1].boxes)]
    saved(tmp_path, some)
    document = coco_document(some)
    document["images"][1]["file_name"] = written
    write(tmp_path / "result.json", json.dumps(document))
    assert read(tmp_path) == boxes_of(some[: 1 + is_found])


def test_a_sheet_may_have_a_title_and_no_column_of_classes(tmp_path):
    sheet(tmp_path, ALL, "Counted on Monday\n\nfile,width,height,colour,xmin,ymin,xmax,ymax")
    data = load_data(tmp_path, validation=0)
    assert boxes_read(data)["train"]["p1"] == [("object", *box[1:]) for box in ALL[1].boxes]
    assert names(data, "_annotations.csv", "call it “class”")


def test_a_sheet_of_boxes_is_a_table_if_a_target_is_chosen_or_it_has_no_pictures(tmp_path):
    file = sheet(tmp_path / "set", ALL[:5])
    assert not load_data(file, target="class").schema.boxes
    assert not load_data(write(tmp_path / "alone" / "rows.csv", file.read_text())).schema.boxes


@pytest.mark.parametrize("train", ["images/train", "train.txt"])
def test_a_picture_that_the_yaml_lists_with_no_label_file_is_background(tmp_path, train):
    write_yolo(tmp_path, ALL[:3], "images/train", "labels/train")
    write_yolo(tmp_path, ALL[3:5], "images/val", "labels/val")
    saved(tmp_path / "images/train", ALL[5:])
    saved(tmp_path / "images/test", [Scene("secret", ALL[0].boxes)])
    saved(tmp_path / "runs", [Scene("plot", [])])
    if train.endswith(".txt"):
        write(tmp_path / train, "".join(f"./images/train/{scene.name}.png\n" for scene in (*ALL[:3], ALL[5])))
    file = write(tmp_path / "data.yaml", f"train: {train}\nval: images/val\ntest: images/test\nnames: [green, red]")
    data = load_data(tmp_path)
    assert boxes_read(data) == {"train": boxes_of([*ALL[:3], ALL[5]]), "validation": boxes_of(ALL[3:5])}
    assert names(data, "blank.png", "no label file", "nothing to find")
    assert names(data, "secret.png", "plot.png", "Skipped")
    file.unlink()
    assert not any("nothing to find" in text for text in complaints(load_data(tmp_path)))
