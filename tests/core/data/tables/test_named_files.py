"""Tables that name pictures. Picture n is filled with the value 10·n, so a sample shows which file it is."""

import numpy as np
import pytest
from PIL import Image

from layerloom.core import DataError, Model, from_template, load, load_data
from layerloom.core.data.errors import TableError
from layerloom.core.data.loading import load_recipe, recipe_for
from layerloom.core.data.tables.files import FileFinder
from layerloom.core.prediction.for_files import predict_sources
from support.tables import said, save_table

ORDER = [5, 3, 11, 0, 7, 1, 10, 2, 9, 4, 8, 6]


def pictures(folder, name=lambda n: f"cell{n:03}.png"):
    for n in ORDER:
        (folder / name(n)).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full((4, 6), 10 * n, np.uint8)).save(folder / name(n))
    return folder


def sheet(path, name):
    return save_table(path, [["dose", "picture", "size"], *([n % 3, name(n), n + 0.5] for n in ORDER)])


def pairs(data):
    rows = np.concatenate([split.rows for split in data.splits.values()])
    return sorted(zip(data.train.inputs["x"][rows, 0, 0, 0].tolist(), data.train.targets["y"][rows, 0], strict=True))


EXPECTED = [(10 * n, n + 0.5) for n in range(12)]


@pytest.mark.parametrize(
    "form", ["cells/cell{:03}.png", "cells\\cell{:03}.png", "cell{:03}.png", "D:\\lab\\cell{:03}.png"]
)
def test_pictures_are_found_from_the_table(tmp_path, form):
    pictures(tmp_path / "cells")
    data = load_data(sheet(tmp_path / "a.csv", form.format), target="size")
    assert pairs(data) == pairs(load_data(tmp_path)) == EXPECTED
    assert said(data.problems, "To use “dose” too").setting == "second_input"


@pytest.mark.parametrize(
    ("file", "cell"),
    [("cell{:03}.png", "cell{:03}"), ("a/Cell{}.PNG", "cell{}.png"), ("{:03}.png", "{}"), ("c.{}.png", "c.{}.tif")],
)
def test_a_folder_and_a_sheet_are_joined_in_either_order(tmp_path, file, cell):
    folder, table = pictures(tmp_path / "x" / "cells", file.format), sheet(tmp_path / "a.xlsx", cell.format)
    recipes = [
        recipe_for([folder, table]),
        recipe_for([table], recipe_for([folder])),
        recipe_for([folder], recipe_for([table])),
    ]
    assert [pairs(load_recipe(recipe)) for recipe in recipes] == [EXPECTED] * 3


def test_what_does_not_pair_up_is_named(tmp_path):
    folder = pictures(tmp_path / "cells")
    (folder / "cell005.png").rename(folder / "spare.png")
    (folder / "cell003.png").write_bytes(b"")
    (folder / "cell011.jpg").write_bytes((folder / "cell011.png").read_bytes())
    data = load_data(folder, joined=sheet(tmp_path / "a.csv", "cell{:03}".format), target="size")
    assert pairs(data) == [pair for n, pair in enumerate(EXPECTED) if n not in (5, 3, 11)]
    assert said(data.problems, "no file “cell005”").lines == (2,)
    assert said(data.problems, "“cell003” can't be used").files == (str(folder / "cell003.png"),)
    assert said(data.problems, "“cell011” could be any of").skipped
    assert said(data.problems, "No row names", "spare.png")


def test_a_table_whose_pictures_are_elsewhere_asks_for_them(tmp_path):
    table = save_table(tmp_path / "a.csv", [["file", "class"], *([f"{n}.png", n % 2] for n in ORDER)])
    with pytest.raises(TableError, match=r"such as “5\.png”, aren't beside it") as caught:
        load_data(table)
    assert caught.value.setting == "joined"
    with pytest.raises(TableError, match="no column names the files"):
        load_data(table, joined=pictures(tmp_path / "other"))


def test_a_table_may_name_sounds(tmp_path):
    import soundfile

    for n in ORDER[1:]:
        soundfile.write(tmp_path / f"{n}.wav", np.sin(np.arange(4000) * (n + 1) / 10) / 2, 16000)
    data = load_data(sheet(tmp_path / "a.csv", "{}.wav".format), clip_seconds=0.25)
    peaks = data.train.inputs["x"][data.train.rows, 0].mean(2).argmax(1)
    by_pitch = np.argsort(data.train.targets["y"][data.train.rows, 0])
    assert (np.diff(peaks[by_pitch]) > 0).all()
    assert (data.schema.inputs[0].media.seconds, said(data.problems, "no file “5.wav”").lines) == (0.25, (2,))


def test_train_and_test_folders_are_kept(tmp_path):
    folder = pictures(tmp_path / "cells", lambda n: f"{'test' if n < 3 else 'train'}/{n}.png")
    data = load_data(sheet(tmp_path / "a.csv", str), joined=folder)
    assert sorted(data.test.targets["y"][data.test.rows, 0]) == [0.5, 1.5, 2.5]


def test_the_other_columns_as_a_second_input(tmp_path):
    folder, table = pictures(tmp_path / "x" / "cells"), sheet(tmp_path / "a.csv", "cell{:03}".format)
    data = load_data(table, joined=folder, second_input=True, image_size=(2, 3))
    assert [(part.name, part.shape) for part in data.schema.inputs] == [("x", (1, 2, 3)), ("columns", (1,))]
    Model(from_template("mlp", data)).save(tmp_path / "p.layerloom")
    model = load(tmp_path / "p.layerloom")
    assert (model.project.data, model.project.schema) == (data.recipe, data.schema)
    new = save_table(tmp_path / "new.csv", [["picture", "dose"], ["cell005", 2], ["gone", 1]])
    predictions, problems = predict_sources(model, [folder, new])
    (outputs,) = predictions.outputs.values()
    assert predictions.inputs == [str(folder / "cell005.png"), "3"]
    assert (np.isnan(outputs[1, 0]), said(problems, "No prediction", "gone").lines) == (True, (3,))
    typed = model.gather_row({"picture": str(folder / "cell005.png"), "dose": "2"})
    assert outputs[0] == pytest.approx(model.predict(table)[0])
    assert outputs[0] == pytest.approx(model.predict(typed.arrays)[0])
    with pytest.raises(DataError, match="needs its table's columns as well"):
        model.predict(folder)


@pytest.mark.parametrize("seed", range(4))
def test_patients_who_share_a_picture_stay_on_one_side(tmp_path, seed):
    pictures(tmp_path)
    for copy, original in ((2, 0), (6, 4), (10, 8)):
        (tmp_path / f"cell{copy:03}.png").write_bytes((tmp_path / f"cell{original:03}.png").read_bytes())
    rows = [["picture", "patient", "size"], *([f"cell{n:03}.png", n // 2, n + 0.5] for n in ORDER)]
    data = load_data(save_table(tmp_path / "a.csv", rows), validation=0.4, split_seed=seed)
    train, held = (set(split.inputs["x"][split.rows].flat) for split in (data.train, data.validation))
    assert (len(data.train) + len(data.validation), len(held) > 0) == (12, True)
    assert not train & held


def test_a_new_sheet_finds_bare_names_beside_it_unless_two_folders_have_them(tmp_path):
    data = load_data(sheet(tmp_path / "a.csv", "cell{:03}".format), joined=pictures(tmp_path / "old"))
    model, folder = Model(from_template("mlp", data)), pictures(tmp_path / "new" / "day 1")
    new = save_table(tmp_path / "new" / "b.csv", [["picture", "dose"], ["cell005", 2], ["cell003", 1]])
    assert predict_sources(model, [new])[0].inputs == [str(folder / "cell005.png"), str(folder / "cell003.png")]
    pictures(tmp_path / "new" / "day 2")
    with pytest.raises(DataError, match="there is no file “cell005”"):
        predict_sources(model, [new])


def test_a_cell_never_makes_windows_look_on_another_computer(tmp_path, monkeypatch):
    finder, asked = FileFinder(tmp_path, None), []
    with monkeypatch.context() as patch:
        patch.setattr("layerloom.core.formats.places._ON_WINDOWS", True)
        patch.setattr("os.path.isfile", asked.append)
        assert finder(r"\\host\share\a.png") == finder("b.png") == []
    assert asked == [str(tmp_path / "b.png")]


def test_folders_give_the_classes_where_the_table_has_only_groups(tmp_path):
    def classes(data):
        rows = np.concatenate([split.rows for split in data.splits.values()])
        names = np.array(data.schema.classes)[data.train.targets["y"][rows]]
        return dict(zip((data.train.inputs["x"][rows, 0, 0, 0] // 10).tolist(), names.tolist(), strict=True))

    expected = {n: "infected" if n % 2 else "healthy" for n in range(12)}
    folder = pictures(tmp_path / "cells", lambda n: f"{expected[n]}/day{n % 3}/c{n}.png")
    table = save_table(tmp_path / "a.csv", [["file", "patient"], *([f"c{n}.png", f"p{n // 4}"] for n in ORDER)])
    data = load_data(folder, joined=table)
    assert classes(data) == classes(load_data(table, joined=folder, target="folder")) == expected
    assert said(data.problems, "folders give the classes, “healthy”, “infected”")
    assert len({int(value) // 40 for value in data.train.inputs["x"][data.validation.rows, 0, 0, 0]}) == 1

    (folder / "healthy/day0/c0.png").rename(folder / "infected/c0.png")
    again = load_recipe(data.recipe, schema=data.schema)
    assert classes(again) == expected | {0: "infected"}
    assert said(again.problems, "The data has changed")
    with pytest.raises(TableError, match="no column could be the target"):
        load_data(pictures(tmp_path / "flat", "c{}.png".format), joined=table)
