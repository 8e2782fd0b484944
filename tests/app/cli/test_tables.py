"""Tables through the commands, from the first look to predicting on another machine."""

import csv
import json
import shutil
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest

from layerloom.core import DataError, FileError, load
from support.commands import refusal, run, run_json
from support.tables import changed, harvest, said, save_table, save_workbook, with_column

ROWS = harvest(60)
P = "p.layerloom"


def start(*options, rows=ROWS):
    run("new", "mlp", P, "--data", save_table("a.csv", rows), *options)
    run("train", P, "--epochs", 25, "--batch-size", 8, "--learning-rate", 0.003)


def predicted(*arguments):
    return [record["prediction"] for record in run_json("predict", P, *arguments)["predictions"]]


def test_the_report_shows_columns_notes_and_problems():
    save_table("a.csv", with_column(ROWS, "id", range(60)), delimiter=";")
    result = run_json("data", "a.csv", "--column", "mass=ignored", "--column", "id=category")
    assert result["features"] == {"picked": "date", "site": "category", "sugar": "number"}
    assert [(each["column"], each["setting"]) for each in result["problems"]][:2] == [
        ("id", "columns"),
        ("grade", "target"),
    ]
    text = run("data", "a.csv").stdout
    assert "Read as utf-8 text, with semicolons between cells and the header in row 1." in text
    assert ["id", "number", "ignored", "0"] in map(str.split, text.splitlines())


@pytest.mark.parametrize("option", [("--image-size", "0x4"), ("--column", "mass"), ("--window", 1), ("--decimal", ";")])
def test_wrong_usage(option):
    assert option[0] in run("data", "a.csv", *option, status=2).stderr


def test_a_project_predicts_without_its_data_for_a_table_in_another_form():
    start("--target", "grade")
    expected = run_json("predict", P, "a.csv")["predictions"]
    Path("a.csv").unlink()
    rows = changed(changed(ROWS, "sugar", lambda x: str(x).replace(".", ",")), "site", str.upper)
    rows = changed(changed(rows, "mass", lambda x: str(x).replace(".", ",")), "picked", lambda day: f"{day:%d.%m.%Y}")
    save_table(
        "b.csv",
        [[str(cell).title() for cell in rows[0][3::-1]], *(row[3::-1] for row in rows[1:])],
        "cp1252",
        delimiter=";",
    )
    assert run_json("predict", P, "b.csv")["predictions"] == expected
    run("predict", P, "b.csv", "--output", "out.csv")
    header, *written = csv.reader(Path("out.csv").read_text().splitlines())
    assert header == ["input", "prediction", "juice", "table"]
    assert [row[0] for row in written] == [str(line) for line in range(2, 62)]
    assert np.mean([row[1] == known[4] for row, known in zip(written, ROWS[1:], strict=True)]) > 0.9
    assert "would destroy" in refusal("predict", P, "b.csv", "--output", "b.csv")


def test_what_is_wrong_with_new_rows_is_named():
    start("--target", "grade")
    rows = [
        [*ROWS[0][:4], "id"],
        ["2024-04-01", "Paris", 1500, 1, 1],
        ["2024-04-01", "Köln", 1.5e6, "", 2],
        [""] * 4 + [3],
    ]
    result = run("predict", P, save_table("b.csv", rows), "--json")
    assert [record["prediction"] is None for record in json.loads(result.stdout)["predictions"]] == [False, False, True]
    for words in ("“site”, row 2: No training row has “Paris”", "row 3: “1500000.0” is far", "row 4: No prediction"):
        assert words in result.stderr
    assert "needs the column “mass”" in refusal("predict", P, save_table("c.csv", [row[:2] + row[3:] for row in ROWS]))
    assert "needs a number here, not “heavy”" in refusal(
        "predict", P, save_table("d.csv", changed(ROWS, "mass", lambda _: "heavy"))
    )


def test_a_new_tables_own_habits_come_before_the_training_datas():
    run("new", "mlp", P, "--data", save_table("a.csv", changed(ROWS, "picked", lambda day: f"{day:%m/%d/%Y}")))
    model = load(P)
    inputs = model.gather(save_table("b.csv", [ROWS[0], ["04/05/2024", "Köln", "1.500", "0,5", ""]], delimiter=";"))
    typed = model.gather_row({"picked": "2024-04-05", "site": "köln", "mass": "1500", "sugar": "0.5"})
    assert (inputs.arrays["x"].tolist(), typed.problems) == (typed.arrays["x"].tolist(), ())
    assert said(inputs.problems, "taken as 2024-04-05, with the month first")
    with pytest.raises(DataError, match="“mass”: the network needs a number here, not “15oo0”"):
        model.gather_row({"picked": "", "site": "", "mass": "15oo0", "sugar": ""})


def test_regression_is_in_the_targets_units():
    start("--target", "price", rows=with_column(ROWS, "price", [round(3 * row[2] + 50_000, 2) for row in ROWS[1:]]))
    errors = np.array(predicted("a.csv")) - [3 * row[2] + 50_000 for row in ROWS[1:]]
    scores = run_json("evaluate", P, "--data", "a.csv")
    assert (scores["samples"], scores["rmse"]) == (60, pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.01))
    assert scores["r2"] > 0.8


def test_other_data_is_scored_and_continued_on_in_the_stored_encoding():
    start("--target", "grade")
    schema = load(P).project.schema
    other = changed([row for row in harvest(40, seed=1) if row[1] != "Köln"], "grade", str.upper)
    right = np.mean(
        [guess == row[4].lower() for guess, row in zip(predicted(save_table("b.csv", other)), other[1:], strict=True)]
    )
    assert run_json("evaluate", P, "--data", "b.csv")["accuracy"] == pytest.approx(right)
    assert "no column “grade”" in refusal("evaluate", P, "--data", save_table("c.csv", [row[:4] for row in other]))
    run("train", P, "--data", "b.csv", "--continue", "--epochs", 1)
    assert load(P).project.schema == schema
    assert run_json("evaluate", P)["split"] == "validation"
    assert "doesn't know the class" in refusal("train", P, "--continue", "--target", "site")


def test_choices_are_stored_and_follow_the_data_when_it_moves():
    save_workbook("a.xlsx", Old=harvest(50, 2), New=with_column(ROWS, "tray", np.arange(60) // 5))
    run("new", "mlp", P, "--data", "a.xlsx", "--sheet", "New", "--target", "site", "--group", "tray", "--split-seed", 3)
    recipe, schema = load(P).project.data, load(P).project.schema
    assert len(predicted("a.xlsx")) == 60
    shutil.move("a.xlsx", "b.xlsx")
    assert "no longer at" in refusal("train", P)
    run("train", P, "--data", "b.xlsx", "--epochs", 1)
    assert (vars(load(P).project.data) | {"source": recipe.source}, load(P).project.schema) == (vars(recipe), schema)
    assert run_json("evaluate", P)["samples"] == 5
    run("train", P, "--data", save_table("c.csv", with_column(ROWS, "tray", np.arange(60) // 3)), "--epochs", 1)
    assert (load(P).project.data.target, load(P).project.data.sheet) == ("site", None)


def test_a_run_on_windows_resumes_to_the_same_weights_after_the_log_has_moved(monkeypatch):
    log = [["time", "ax", "state"], *([n / 10, np.sin(n * (1 + n // 150)), "ab"[n // 150]] for n in range(300))]
    run("new", "mlp", P, "--data", save_table("a.csv", log), "--window", 16, "--stride", 4)
    shutil.copy(P, "whole.layerloom")
    settings = ("--epochs", 20, "--batch-size", 8, "--threads", 1)
    run("train", "whole.layerloom", *settings)
    assert run_json("evaluate", "whole.layerloom")["accuracy"] > 0.9
    with monkeypatch.context() as patch:
        patch.setattr(signal, "signal", lambda number, handler: callable(handler) and handler(number, None))
        run("train", P, *settings, status=130)
    shutil.move("a.csv", "b.csv")
    run("train", P, "--resume", "--data", "b.csv")
    assert load(P).compare_weights(load("whole.layerloom"), 0).same


@pytest.mark.parametrize(
    "damage",
    [
        lambda document: document["preprocessing"]["inputs"][0]["features"].pop(),
        lambda document: document["preprocessing"]["inputs"][0]["features"][0].update(kind="colour"),
        lambda document: document["preprocessing"]["table"].update(window=3),
        lambda document: document["data"].update(stride=0),
    ],
)
def test_a_damaged_encoding_is_refused(damage):
    run("new", "mlp", P, "--data", save_table("a.csv", ROWS))
    with zipfile.ZipFile(P) as archive:
        document, weights = json.loads(archive.read("project.json")), archive.read("weights.safetensors")
    damage(document)
    with zipfile.ZipFile(P, "w") as archive:
        archive.writestr("project.json", json.dumps(document))
        archive.writestr("weights.safetensors", weights)
    with pytest.raises(FileError, match="it is damaged at"):
        load(P)
