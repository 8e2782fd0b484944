import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from layerloom.core import load, load_data, train
from layerloom.core.errors import LayerloomError
from layerloom.core.program.boxes.geometry import overlaps
from support.box_files import CLASSES, Scene, boxes_read, scenes, write, write_voc
from support.commands import refusal, run, run_json
from support.media_files import save_picture

TESTED = scenes(40, (90, 160))[32:]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A detector that was trained on letterboxed pictures, with its data."""
    home = tmp_path_factory.mktemp("detector")
    write_voc(home / "cells", scenes(32, (90, 160)), "train", "train")
    write_voc(home / "cells", TESTED, "test", "test")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAYERLOOM_DATA_CACHE", str(home / "cache"))
        choices = "--data", home / "cells", "--image-size", "64x64", "--image-fit", "pad", "--validation", 0
        run("new", "yolo-tiny", home / "p.layerloom", *choices)
        run("train", home / "p.layerloom", "--epochs", 70, "--threads", 1)
    return home


@pytest.fixture
def detector(home):
    shutil.copytree(home / "cells" / "test", "new", ignore=shutil.ignore_patterns("*.xml"))
    return home / "p.layerloom"


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def assert_found(scene, named_boxes, zoom=1):
    assert sorted(name for name, _ in named_boxes) == sorted(name for name, *_ in scene.boxes)
    true = {name: np.array([corners]) * zoom for name, *corners in scene.boxes}
    assert all(overlaps(np.array([corners], float), true[name]) > 0.5 for name, corners in named_boxes)


def test_data_reports_boxes(home):
    result = run_json("data", home / "cells")
    assert (result["samples"], result["task"], result["classes"]) == (40, "detection", list(CLASSES))
    assert (result["class_counts"], result["boxes"], result["problems"]) == ([26, 40], 66, [])
    assert "The task is detection.\n\nClass  Boxes\ngreen     26" in run("data", home / "cells").stdout


def test_evaluate_gives_what_pycocotools_makes_of_the_predicted_file(detector, home):
    pytest.importorskip("pycocotools")
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    # With half the labels shifted, the score is neither 0 nor 1.
    shifted = [
        replace(each, boxes=[(name, x1, y1, x2 + 70 * (at % 2), y2) for name, x1, y1, x2, y2 in each.boxes])
        for at, each in enumerate(TESTED)
    ]
    write_voc(Path("other"), shifted, "", "")
    shutil.copytree("new", "other", dirs_exist_ok=True)
    scores = run_json("evaluate", detector, "--data", "other")
    run("predict", detector, "other", "--output", "boxes.json", "--confidence", 0.005)
    predicted = COCO("boxes.json").dataset
    true = [
        {"image_id": image, "category_id": CLASSES.index(name) + 1, "bbox": [x1, y1, x2 - x1, y2 - y1]}
        for image, boxes in enumerate(boxes_read(load_data("other", validation=0))["train"].values(), 1)
        for name, x1, y1, x2, y2 in boxes
    ]
    truth = COCO()
    truth.dataset = predicted | {
        "annotations": [own | {"id": 1 + at, "iscrowd": 0, "area": 1} for at, own in enumerate(true)]
    }
    truth.createIndex()
    judge = COCOeval(truth, truth.loadRes(predicted["annotations"]), "bbox")
    for step in (judge.evaluate, judge.accumulate, judge.summarize):
        step()
    assert 0.1 < scores["map50"] < 0.9
    assert scores["map50"] == pytest.approx(judge.stats[1], abs=0.005)


def test_evaluate_scores_each_class(detector, home):
    scores = run_json("evaluate", detector)
    assert (scores["split"], scores["samples"], scores["count_error"]) == ("test", 8, 0)
    assert scores["map50"] > 0.95
    assert not {"accuracy", "rmse", "recall50"} & scores.keys()
    assert {name: own["boxes"] for name, own in scores["classes"].items()} == {"green": 5, "red": 8}
    assert load(detector).evaluate(home / "cells").map50 == scores["map50"]
    assert "AP@0.5" in run("evaluate", detector).stdout


def test_proposals_are_scored_by_recall_and_have_no_class(home):
    run("new", "region-proposals", "r.layerloom", "--data", home / "cells", "--image-size", "64x96")
    run("train", "r.layerloom", "--epochs", 8, "--threads", 1)
    scores = run_json("evaluate", "r.layerloom")
    assert "map50" not in scores
    answer = load("r.layerloom").detect(home / "cells" / "test")
    hits = [
        overlaps(picture.boxes, np.array([corners], float)).max() >= 0.5
        for scene, picture in zip(TESTED, answer, strict=True)
        for _, *corners in scene.boxes
    ]
    assert scores["recall50"] == pytest.approx(np.mean(hits))
    assert (scores["recall50"] > 0.5, answer.classes) == (True, ("object",))
    assert scores["proposals"] == answer.counts["object"] / 8


def test_boxes_counts_and_pictures_are_in_the_originals_pixels(detector):
    large = Image.fromarray(TESTED[0].pixels()).resize((480, 270))
    save_picture(Path("new/=z/large.tif"), large)
    write(Path("new/broken.png"), "not a picture")
    result = run("predict", detector, "new", "-o", "boxes.csv", "--counts", "counts.csv", "--annotated", "drawn")
    assert "In 9 pictures: green 6, red 9." in result.stdout
    assert "broken.png: No prediction" in result.stderr
    boxes, counts = rows_of("boxes.csv"), {Path(row.pop("input")).stem: row for row in rows_of("counts.csv")}
    for scene, zoom in (*((each, 1) for each in TESTED), (replace(TESTED[0], name="large"), 3)):
        own = [row for row in boxes if Path(row["input"]).stem == scene.name]
        assert_found(scene, [(row["prediction"], [row[key] for key in ("x1", "y1", "x2", "y2")]) for row in own], zoom)
        assert counts[scene.name] == {"total": str(len(own)), "green": str(len(own) - 1), "red": "1"}
    assert counts["broken"] == {"total": "", "green": "", "red": ""}
    drawn = np.asarray(Image.open("drawn/=z/large.tif.png"))
    first = next(row for row in boxes if "large" in row["input"])
    x1, y2 = int(float(first["x1"])), int(float(first["y2"]))
    changed = (drawn != np.asarray(large)).any(2)
    assert changed[y2 - 9, x1]
    assert changed.mean() < 0.1
    assert len(list(Path("drawn").rglob("*.png"))) == 9


def test_a_coco_file_of_predictions_can_be_read_as_labels_but_never_is_by_accident(detector):
    for _ in ("first", "over it"):
        run("predict", detector, "new", "-o", "new/found.json")
    assert run_json("data", "new")["task"] != "detection"
    assert run_json("data", "new/found.json")["class_counts"] == [5, 8]
    image = json.loads(Path("new/found.json").read_text())["images"][0]
    assert image == {"id": 1, "file_name": "p32.png", "height": 90, "width": 160, "counts": {"green": 1, "red": 1}}


def test_confidence_and_overlap_choose_the_boxes(detector):
    def total(*options):
        return sum(run_json("predict", detector, "new/p32.png", "new/p33.png", *options)["counts"].values())

    assert total("--confidence", 1) == 0
    assert total() == 3 < total("--confidence", 0.001) < total("--confidence", 0.001, "--overlap", 1)


def test_a_count_that_reaches_the_limit_is_named(detector):
    model = load(detector)
    (end,) = model.analysis.outputs
    limited = model.project.graph.replace_layer(end.id, replace(end.layer, most=2))
    found = replace(model, project=replace(model.project, graph=limited)).detect("new")
    (problem,) = (each for each in found.problems if "stopped at 2" in each.message)
    assert [Path(file).stem for file in problem.files] == [each.name for each in TESTED if len(each.boxes) == 2]


def test_python_takes_files_tables_and_arrays_of_any_size(detector):
    model, scene = load(detector), TESTED[0]
    (from_file,) = model.detect("new/p32.png")
    assert (from_file.size, from_file.counts) == ((90, 160), {"green": 1, "red": 1})
    assert_found(scene, [(CLASSES[label], box) for label, box in zip(from_file.labels, from_file.boxes, strict=True)])
    sheet, pixels = write(Path("list.csv"), "file,day\nnew/p32.png,1\nnew/p33.png,2\n"), scene.pixels()
    for source in (sheet, pixels, pixels.transpose(2, 0, 1)[None], [pixels, Scene("other", [], (50, 40)).pixels()]):
        np.testing.assert_allclose(model.detect(source)[0].boxes, from_file.boxes, atol=0.01)
    (saved,) = model.detect(pixels).save_pictures("drawn")
    assert Image.open(saved).size == (160, 90)
    with pytest.raises(LayerloomError, match="confidence must be a number from 0 to 1"):
        model.detect(pixels, confidence=50)


def test_training_from_python_reads_the_projects_own_data_with_its_choices(detector, home):
    model = load(detector)
    assert train(model, home / "cells", epochs=1, threads=1).project.schema == model.project.schema


def test_an_array_file_gets_the_raw_outputs(detector):
    run("predict", detector, "new", "-o", "raw.npy")
    np.testing.assert_array_equal(np.load("raw.npy"), load(detector).predict("new"))


def test_nothing_is_written_over_the_inputs_or_into_the_data(detector, home, project):
    before = Path("new/p32.png").read_bytes()
    assert "one of the inputs" in refusal("predict", detector, "new", "--annotated", "new", "-o", "boxes.csv")
    assert (Path("new/p32.png").read_bytes(), Path("boxes.csv").exists()) == (before, False)
    assert "within the project's data" in refusal("predict", detector, "new", "--annotated", home / "cells" / "out")
    assert "a file each" in refusal("predict", detector, "new", "-o", "a.csv", "--counts", "a.csv")
    assert ".json for COCO" in refusal("predict", detector, "new", "-o", "a.xml")
    assert "--counts is for boxes" in refusal("predict", project, "stripes.npz", "--counts", "a.csv")
    with pytest.raises(LayerloomError, match="finds no boxes"):
        load(project).detect("stripes.npz")
