from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from layerloom.core import Graph, Model, Project, load, load_data
from layerloom.core.data.boxes.geometry import real
from layerloom.core.data.boxes.labelling import Box, Labels
from layerloom.core.data.boxes.sizing import sizer_for
from layerloom.core.data.conform import conform
from layerloom.core.data.errors import DataError
from layerloom.core.errors import SettingError
from support.box_files import (
    Scene,
    boxes_of,
    boxes_read,
    complaints,
    names,
    scenes,
    voc_text,
    write,
    write_voc,
    write_yolo,
)

STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def lit(plane):
    rows, columns = np.nonzero(plane > 127)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def assert_boxes_are_on_their_objects(data):
    boxes = [(row, box) for row in data.train.rows for box in real(data.train.targets["y"][row])]
    assert boxes
    for row, (place, *corners) in boxes:
        plane = data.train.inputs["x"][row, int(data.schema.classes[int(place)] == "green")]
        np.testing.assert_allclose(corners, lit(plane), atol=0.6)


@pytest.mark.parametrize("fit", ["stretch", "crop", "pad"])
@pytest.mark.parametrize("size", [(64, 64), (45, 131), (128, 96)])
def test_boxes_follow_the_pixels(tmp_path, fit, size):
    tall = [replace(scene, name=f"tall{scene.name}") for scene in scenes(3, (101, 67))]
    write_voc(tmp_path, scenes(3) + tall)
    data = load_data(tmp_path, validation=0, image_size=size, image_fit=fit)
    assert_boxes_are_on_their_objects(data)
    if fit != "crop":
        assert boxes_read(data)["train"] == boxes_of(scenes(3) + tall)


def test_boxes_that_are_cropped_away_or_tiny_are_named(tmp_path):
    write_voc(tmp_path, [Scene("p", [("red", 0, 0, 11, 20), ("green", 30, 20, 50, 26)])])
    data = load_data(tmp_path, image_size=(32, 32), image_fit="crop")
    assert real(data.train.targets["y"])[:, 0].tolist() == [0]
    assert {problem.setting for problem in data.problems} >= {"image_fit", "image_size"}


@pytest.mark.parametrize(
    ("orientation", "drawn"), [*((each, "upright") for each in STORED_AS), *((each, "stored") for each in (5, 6, 7, 8))]
)
def test_boxes_follow_exif(tmp_path, orientation, drawn):
    scene = Scene("p", [("red", 5, 10, 30, 24)])
    stored, exif = Image.fromarray(scene.pixels()).transpose(STORED_AS[orientation]), Image.Exif()
    exif[274] = orientation
    stored.save(tmp_path / "p.png", exif=exif)
    as_stored = Scene("p", [("red", *lit(np.asarray(stored)[..., 0]))], stored.size[::-1])
    write(tmp_path / "p.xml", voc_text(scene if drawn == "upright" else as_stored))
    for _ in ("decoded", "cached"):
        data = load_data(tmp_path)
        assert boxes_read(data)["train"] == boxes_of([scene])
        assert_boxes_are_on_their_objects(data)
        assert names(data, "EXIF") == (drawn == "stored" or orientation < 5)


@pytest.mark.parametrize(
    ("stated", "box", "read", "word"),
    [
        ((120, 160), (20, 40, 140, 100), (10, 20, 70, 50), "resized"),
        ((30, 40), (10, 20, 70, 50), (10, 20, 70, 50), "as they are"),
        ((80, 60), (10, 20, 70, 50), (10, 20, 70, 50), "as they are"),
        ((80, 60), (10, 20, 50, 70), None, "turned"),
        ((0, 0), (10, 20, 70, 50), (10, 20, 70, 50), None),
    ],
)
def test_a_stated_size_that_differs_is_noticed(tmp_path, stated, box, read, word):
    write_voc(tmp_path, scenes(2))
    write(tmp_path / "Annotations" / "p0.xml", voc_text(Scene("p0", [("red", *box)], stated)))
    data = load_data(tmp_path, validation=0)
    assert boxes_read(data)["train"].get("p0") == (read and [("red", *read)])
    assert names(data, "p0.xml", "60×80", word) if word else not complaints(data)


@pytest.mark.parametrize(
    ("original", "side", "working"),
    [
        ((480, 640), 100, (192, 256)),
        ((1080, 1920), 200, (160, 288)),
        ((2048, 2048), 400, (224, 224)),
        ((2048, 2048), 40, (512, 512)),
        ((4000, 4000), 10, (640, 640)),
        ((96, 128), 5, (96, 128)),
        ((60, 80), 5, (96, 128)),
        ((20, 20), 5, (32, 32)),
    ],
)
def test_the_working_size_suits_the_pictures_and_their_boxes(original, side, working):
    for relative, corners in ((False, (0, 0, side, side)), (True, (0, 0, side / original[1], side / original[0]))):
        assert sizer_for([Labels("", "", [Box("cell", corners, "")])], relative)(*original) == working


def test_the_shapes_fill_their_boxes():
    data = load_data("sample:shapes")
    assert (data.schema.classes, data.problems) == (("circle", "square", "triangle"), ())
    pictures, targets = data.train.inputs["x"], data.train.targets["y"]
    alone = np.flatnonzero(targets[:, 1, 0] < 0)
    for picture, (place, x1, y1, x2, y2) in zip(pictures[alone], targets[alone, 0], strict=True):
        ink = 255 * (picture[0] > 105)
        assert lit(ink) == [x1, y1, x2, y2]
        assert (ink > 0).sum() / ((x2 - x1) * (y2 - y1)) == pytest.approx((np.pi / 4, 1, 0.5)[int(place)], abs=0.08)


def test_other_data_takes_the_projects_classes_and_size_and_keeps_all_its_boxes(tmp_path):
    schema = load_data(write_voc(tmp_path / "own", scenes(3)), image_size=(64, 64), image_fit="pad").schema
    Model(Project(Graph(), schema=schema)).save(tmp_path / "p.layerloom")
    assert load(tmp_path / "p.layerloom").project.schema == schema
    crowded = [Scene("many", [("red", x, 5, x + 9, 20) for x in range(0, 50, 10)], (90, 50))]
    data = conform(load_data(write_voc(tmp_path / "other", crowded)), schema)
    assert (data.schema.inputs, data.schema.boxes) == (schema.inputs, schema.boxes)
    assert boxes_read(data)["train"] == boxes_of(crowded)
    numbered = conform(load_data(write_yolo(tmp_path / "numbered", crowded)), schema)
    assert boxes_read(numbered)["train"] == boxes_of(crowded)
    with pytest.raises(DataError, match="doesn't know the class “blue”"):
        conform(load_data(write_voc(tmp_path / "blue", [Scene("b", [("blue", 1, 1, 9, 9)])])), schema)


def test_a_task_must_suit_the_labels():
    with pytest.raises(SettingError, match="for detection, not regression"):
        load_data("sample:shapes", task="regression")
    with pytest.raises(SettingError, match="detection needs pictures with boxes"):
        load_data("sample:xor", task="detection")
