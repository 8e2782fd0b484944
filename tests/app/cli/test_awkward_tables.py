"""The cases in ../shared/inputs that are tables."""

import numpy as np
import pytest

from layerloom.core import load
from layerloom.core.data.loading import load_recipe
from support.commands import run, run_json

pd = pytest.importorskip("pandas")

RECIPE = ("--epochs", 30, "--batch-size", 8, "--optimizer", "adam", "--learning-rate", 0.003, "--validation", 0)
N, C, D = "number", "category", "date"

# The target, samples, classes, features, the words of each problem that must be there, and how pandas reads it.
CASES = {
    "semicolon-cp1252.csv": (
        "Preis €",
        60,
        [],
        {"Größe": N, "Länge": N, "Stadt": C},
        [],
        {"sep": ";", "decimal": ",", "encoding": "cp1252"},
    ),
    "title-rows.csv": ("kind", 40, ["barley", "oat"], {"length": N, "width": N}, [], {"skiprows": 3}),
    "sparse-column.csv": ("outcome", 100, ["no", "yes"], {"weight": N, "dose": N}, ["“dose”|mostly empty"], {}),
    "sorted-labels.csv": ("label", 100, ["1", "2", "3", "4"], {"a": N, "b": N}, [], {}),
    "class-spelling.csv": (
        "animal",
        40,
        ["cat", "dog"],
        {"weight": N, "height": N},
        ["Cat|CAT|row 6|row 12|row 18", "Dog|row 9|row 23"],
        {},
    ),
    "id-column.csv": (
        "state",
        60,
        ["good", "worn"],
        {"pressure": N, "heat": N},
        ["“id”|identifier", "“serial”|identifier"],
        {},
    ),
    "bad-cells.csv": (
        "power",
        58,
        [],
        {"speed": N, "load": N},
        ["speed|row 6|row 22", "load|row 13", "power|row 31|row 47"],
        {},
    ),
    "workbook.xlsx": (
        "grade",
        40,
        ["juice", "table"],
        {"picked": D, "field": C, "sugar": N, "mass": N},
        [],
        {"engine": "openpyxl"},
    ),
    "image-table/labels.csv": ("brightness", 30, [], {}, ["leaf31.png|row 12"], {}),
}


def options(case):
    return ("--target", CASES[case][0], *(("--group", "plant") if case.startswith("image") else ()))


@pytest.mark.parametrize("case", CASES)
def test_the_report(shared, case):
    _, samples, classes, features, named, _ = CASES[case]
    result = run_json("data", shared / "inputs" / case, *options(case))
    assert (result["samples"], result["classes"], result["features"]) == (samples, classes, features)
    assert result["task"] == ("classification" if classes else "regression")
    texts = [f"{problem['where']} {problem['message']}" for problem in result["problems"]]
    for words in named:
        assert any(all(word in text for word in words.split("|")) for text in texts), texts


@pytest.mark.parametrize("case", CASES)
def test_it_learns(shared, case):
    source, (target, samples, classes, _, _, how) = shared / "inputs" / case, CASES[case]
    run("new", "mlp", "p.layerloom", "--data", source, *options(case))
    assert all(np.isfinite(epoch["loss"]) for epoch in run_json("train", "p.layerloom", *RECIPE)["epochs"])
    assert run_json("check", "p.layerloom")["layers"][-1]["shape"] == [len(classes) or 1]
    run("predict", "p.layerloom", source, "--output", "out.csv")
    truth = (
        (pd.read_excel if case.endswith("xlsx") else pd.read_csv)(source, **how).dropna(how="all")[target].to_numpy()
    )
    answers = pd.read_csv("out.csv")["prediction"].to_numpy()
    if classes:
        assert np.mean([str(a) == str(b).strip().lower() for a, b in zip(answers, truth, strict=True)]) >= 0.9
    else:
        usable = np.isfinite(truth) & np.isfinite(answers)
        assert usable.sum() == samples
        assert 1 - np.mean((answers - truth)[usable] ** 2) / truth[usable].var() >= 0.8


@pytest.mark.parametrize(("case", "samples"), [("sorted-labels.csv", 20), ("image-table/labels.csv", 5)])
def test_the_split(shared, case, samples):
    run("new", "mlp", "p.layerloom", "--data", shared / "inputs" / case, *options(case))
    run("train", "p.layerloom", *RECIPE, "--validation", 0.2)
    scores = run_json("evaluate", "p.layerloom")
    assert scores["samples"] == samples
    data = load_recipe(load("p.layerloom").project.data)
    train, held = data.train, data.validation
    if data.schema.classes:
        assert scores["accuracy"] >= 0.9
        assert np.bincount(held.targets["y"][held.rows]).tolist() == [5] * 4
    else:
        plants = pd.read_csv(shared / "inputs" / case)["plant"].to_numpy()
        assert not set(plants[train.origins.lines[train.rows] - 2]) & set(plants[held.origins.lines[held.rows] - 2])
