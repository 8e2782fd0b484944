"""From a folder to predictions, with files made here and with the pictures in ../shared/inputs."""

import csv
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from layerloom.core.data.media.cache import clear_cache
from support.commands import refusal, run, run_json
from support.datasets import stripes
from support.media_files import save_picture, save_sound, tone

RECIPE = ("--epochs", 30, "--batch-size", 8, "--optimizer", "adam", "--learning-rate", 0.003, "--validation", 0)
STRIPES = ["across", "down"]


def train_on(source, *options):
    run("new", "mlp", "p.layerloom", "--data", source, *options)
    assert all(np.isfinite(epoch["loss"]) for epoch in run_json("train", "p.layerloom", *RECIPE)["epochs"])


def predictions(*sources):
    run("predict", "p.layerloom", *sources, "--output", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def outputs(*sources):
    run("predict", "p.layerloom", *sources, "--output", "out.npy")
    return np.load("out.npy")


def share_right(folder):
    return np.mean([Path(row["input"]).parent.name == row["prediction"] for row in predictions(folder)])


def test_a_twelve_bit_cameras_model_takes_other_pictures_without_its_data():
    x, y = stripes(20, 32, 32)
    coarse = x.repeat(4, 1).repeat(4, 2)[:, :32, :32]
    for number, (pixels, label) in enumerate(zip(coarse, y, strict=True)):
        save_picture(Path("cells", STRIPES[label], f"{number}.tif"), pixels * np.uint16(16), compression="tiff_lzw")
    train_on("cells", "--image-size", "16x16")
    assert share_right("cells") == 1
    original = outputs("cells/down/1.tif")
    shutil.rmtree("cells")
    clear_cache()
    save_picture(
        Path("export.png"), Image.fromarray(coarse[1]).convert("RGB").resize((96, 96), Image.Resampling.NEAREST)
    )
    np.testing.assert_allclose(outputs("export.png"), original, atol=0.02)
    assert "Converted from 8-bit to 16-bit" in run("predict", "p.layerloom", "export.png").output


def test_other_data_is_scored_in_the_projects_format():
    x, y = stripes(24)
    for number, (pixels, label) in enumerate(zip(x, y, strict=True)):
        save_picture(Path("old", STRIPES[label], f"{number}.png"), pixels)
        if label:
            save_picture(Path("new/down", f"{number}.png"), Image.fromarray(pixels.repeat(2, 0)).convert("RGB"))
    train_on("old")
    result = run_json("evaluate", "p.layerloom", "--data", "new")
    assert (result["samples"], result["accuracy"]) == (12, 1)


def test_tones_from_one_recorder_are_known_from_another():
    for name, hertz in (("low", 400), ("high", 2500)):
        for number in range(8):
            save_sound(Path("tones", name, f"{number}.wav"), tone(hertz + 9 * number, seconds=0.2))
        save_sound(Path("new", name, "a.flac"), np.tile(tone(hertz + 20, 44100, 0.7)[:, None], 2), 44100)
    train_on("tones")
    assert share_right("new") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not Unicode")
def test_names_from_an_old_disk_break_nothing():
    for number, (pixels, label) in enumerate(zip(*stripes(12), strict=True)):
        save_picture(Path(os.fsdecode(b"old/%s/\xe9t\xe9 %d.png" % ((b"tea", b"caf\xe9")[label], number))), pixels)
    Path(os.fsdecode(b"old/tea/ab\xeem\xe9.png")).touch()
    assert "Skipped" in run("data", "old").output
    train_on("old")
    assert {row["prediction"] for row in predictions("old")} - {""} == {"tea", "caf\\xe9"}


def test_a_network_trained_on_arrays_predicts_for_picture_files(project):
    run("train", project, *RECIPE)
    save_picture(Path("a.png"), stripes()[0][1])
    np.testing.assert_allclose(outputs("a.png")[0], outputs("stripes.npz")[1], atol=1e-6)


@pytest.mark.parametrize(
    ("case", "samples", "classes", "named"),
    [
        ("grey16", 20, STRIPES, []),
        ("mixed-modes/images", 16, STRIPES, []),
        ("exif-rotation/images", 20, STRIPES, []),
        ("hidden-files", 8, STRIPES, []),
        ("damaged-images", 9, STRIPES, [["cut-short.jpg"], ["zero-bytes.png"]]),
        ("unicode-names", 12, ["café_crème", "green tea", "緑茶"], []),
        ("numbered-classes", 12, ["1", "2", "10"], [["“3” is empty"]]),
        ("duplicates", 16, STRIPES, [["across0.png", "misfiled.png"], ["down1.png", "seen-before.png"]]),
    ],
)
def test_the_report(shared, case, samples, classes, named):
    result = run_json("data", shared / "inputs" / case)
    assert (result["samples"], result["classes"]) == (samples, classes)
    told = [f"{problem['where']} {problem['message']}" for problem in result["problems"]]
    for words in named:
        assert any(all(word in problem for word in words) for problem in told)
    if case == "hidden-files":
        assert not any(litter in problem for litter in (".ipynb", "MACOSX", "._", ".DS_", "Thumbs") for problem in told)
    assert sum(problem["skipped"] for problem in result["problems"]) == (2 if case == "damaged-images" else 0)


@pytest.mark.parametrize("case", ["grey16", "unicode-names", "numbered-classes"])
def test_it_learns(shared, case):
    train_on(shared / "inputs" / case)
    assert share_right(shared / "inputs" / case) >= 0.9
    rows = predictions(shared / "inputs" / case)
    assert all(Path(row["input"]).is_file() and Path(row["input"]).parent.name in row for row in rows)
    assert all(row["prediction"] == "10" for row in rows if Path(row["input"]).parent.name == "10")


@pytest.mark.parametrize(
    ("case", "twins", "shape"), [("mixed-modes", "plain", [3]), ("exif-rotation", "upright", [1, 16, 24])]
)
def test_a_plain_twin_gets_the_same_outputs(shared, case, twins, shape):
    images = shared / "inputs" / case / "images"
    train_on(images)
    assert run_json("check", "p.layerloom")["layers"][0]["shape"][: len(shape)] == shape
    assert share_right(images) >= 0.9
    plain = sorted((images.parent / twins).iterdir())
    namesakes = [next(images.glob(f"*/{file.stem}.*")) for file in plain]
    np.testing.assert_allclose(outputs(*plain), outputs(*namesakes), atol=0.01)


def test_a_damaged_picture_gets_no_prediction(shared):
    folder = shared / "inputs" / "damaged-images"
    train_on(folder)
    assert "cut-short.jpg" in refusal("predict", "p.layerloom", folder / "down" / "cut-short.jpg")
    assert sum(bool(row["prediction"]) for row in predictions(folder)) == 9


def test_nothing_is_dropped_for_being_a_duplicate(shared):
    train_on(shared / "inputs" / "duplicates")
    assert run_json("evaluate", "p.layerloom")["samples"] == 5


@pytest.mark.parametrize("with_sheet", [True, False])
def test_a_project_and_its_predictions_may_be_saved_among_its_data(with_sheet):
    x, y = stripes(12)
    for number, (pixels, label) in enumerate(zip(x, y, strict=True)):
        save_picture(Path("lab", "images" if with_sheet else STRIPES[label], f"cell{number}.png"), pixels)
    rows = "file,kind\n" + "".join(f"cell{number},{STRIPES[label]}\n" for number, label in enumerate(y))
    if with_sheet:
        Path("lab/labels.csv").write_text(rows)
    before = run_json("data", "lab")
    run("new", "mlp", "lab/p.layerloom", "--data", "lab")
    run("train", "lab/p.layerloom", "--epochs", 1)
    assert run_json("data", "lab") == before
    run("predict", "lab/p.layerloom", *Path("lab").glob("*/cell0.png"), "--output", "lab/out.csv")
    assert run_json("data", "lab")["classes"] == before["classes"] == STRIPES
    if with_sheet:
        Path("lab/more.csv").write_text(rows)
        assert "no use is made of “labels.csv”, “more.csv”" in run("data", "lab").output
