from layerloom.core import Conv2d, Dense, Input, Model, Output, chain
from layerloom.core.data.dataset import DataRecipe
from layerloom.core.project import Project
from support.commands import run, run_json


def test_it_gives_each_layers_costs_and_each_problems_fixes(tmp_path):
    path = tmp_path / "a.layerloom"
    Model(Project(chain(Input((1, 8, 8)), Conv2d(4), Dense(3), Output()))).save(path)
    result = run_json("check", path)
    assert result["layers"][1] == {
        "name": "conv1",
        "kind": "conv2d",
        "shape": [4, 6, 6],
        "parameters": 40,
        "multiply_adds": 1296,
        "bytes": 4 * (40 + 144),
        "receptive_field": [3, 3],
    }
    assert result["problems"][0]["fixes"] == ["Insert a ReLU after “conv1”", "Remove “conv1”"]
    text = run("check", path).stdout
    assert "Receptive field" in text and "\n  Fix: Insert a ReLU after “conv1”\n" in text


def test_lost_pictures_are_a_problem_and_a_download_is_no_lost_file(tmp_path):
    graph, sheet = chain(Input((3,)), Dense(2), Output()), tmp_path / "a.csv"
    sheet.touch()
    Model(Project(graph, data=DataRecipe("download:mnist"))).save("a.layerloom")
    assert run_json("check", "a.layerloom")["can_train"]
    Model(Project(graph, data=DataRecipe(str(sheet), joined=str(tmp_path / "gone")))).save("b.layerloom")
    assert "gone. Say where it is with `train --join PATH`" in run("check", "b.layerloom", status=1).stderr


def test_codes_in_a_strangers_names_never_reach_the_terminal():
    graph = chain(Input((3,)), Dense(2), Conv2d(2), Output())
    Model(Project(graph.rename("conv1", "a\x1b]0;title\x07\x9bb"))).save("a.layerloom")
    result = run("check", "a.layerloom", status=1)
    assert all("title" in text and not set(text) & set("\x1b\x07\x9b") for text in (result.stdout, result.stderr))
