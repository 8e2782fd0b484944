"""Roles, the audit of columns, and what is fitted on the training split."""

import numpy as np
import pytest

from layerloom.core import DataError, load_data
from layerloom.core.data.errors import TableError
from layerloom.core.data.loading import load_recipe
from layerloom.core.data.recipe import DataRecipe
from support.tables import changed, harvest, kinds_of, said, samples_of, save_table, with_column

ROWS = harvest(60)
COUNT = np.arange(60)
NOISE = np.random.default_rng(1).normal(size=60)


@pytest.fixture
def load(tmp_path):
    return lambda rows, **choices: load_data(save_table(tmp_path / "a.csv", rows), **{"target": "grade"} | choices)


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("n", COUNT + 1000, "counts up"),
        ("n", np.random.default_rng(0).permutation(60), "counts up"),
        ("SampleID", COUNT**2, "identifier"),
        ("code", [f"S-{n}" for n in COUNT], "identifier"),
        ("lab", ["north"] * 60, "same value"),
        ("later", [""] * 60, "empty"),
    ],
)
def test_a_column_that_is_left_out_is_named_and_can_be_put_back(load, name, values, why):
    data = load(with_column(ROWS, name, values))
    assert name not in kinds_of(data)
    assert said(data.problems, "Left out", why).column == name
    again = load_recipe(data.recipe.with_column(name, role="input"))
    assert name in kinds_of(again)
    assert (again.table.columns[0].guessed_role, again.table.columns[0].role) == ("ignored", "input")


def test_measurements_that_all_differ_are_no_identifiers(load):
    assert "cells" in kinds_of(load(with_column(ROWS, "cells", COUNT**2)))
    assert kinds_of(load([["x", "grade"], *([n, n * n / 3] for n in COUNT)])) == {"x": "number"}


def test_the_target_is_guessed_and_said(load):
    remarks = [[*row, "remarks" if not n else "" if n % 9 else "odd"] for n, row in enumerate(ROWS)]
    assert said(load(remarks, target=None).problems, "Taken as the target").column == "grade"
    assert load(with_column(ROWS, "Label", COUNT % 3), target=None).schema.classes == ("0", "1", "2")


def test_kinds_and_tasks_can_be_chosen(load):
    data = load(with_column(ROWS, "dose", COUNT % 3 * 0.5))
    chosen = load_recipe(data.recipe.with_column("dose", kind="category"))
    assert chosen.schema.inputs[0].features[0].categories == ("0", "0.5", "1")
    assert load_recipe(data.recipe.with_column("dose", role="target")).schema.task == "regression"
    assert load_data(data.recipe.source, target="dose", task="classification").schema.classes == ("0", "0.5", "1")
    with pytest.raises(TableError, match="regression needs numbers, and it holds “juice”") as caught:
        load(ROWS, task="regression")
    assert (caught.value.setting, len(caught.value.table.columns)) == ("target", 5)
    with pytest.raises(DataError, match="it holds dates"):
        load(ROWS, target="picked")


def test_spellings_are_merged_unless_case_matters(load):
    rows = with_column(ROWS, "genotype", ["Aa", "Aa", "AA", "aa"] * 15)
    merged = load(rows, target="genotype")
    assert merged.schema.classes == ("Aa",)
    assert said(merged.problems, "“AA”, “aa” are merged with “Aa”").setting == "match_case"
    assert set(load(rows, target="genotype", match_case=True).schema.classes) == {"AA", "Aa", "aa"}


def test_nothing_is_fitted_on_the_validation_rows(load):
    first = load(ROWS, validation=0.3)
    rows = [list(row) for row in ROWS]
    for row in first.validation.rows:
        rows[row + 1][:4] = "2030-01-01", "Elsewhere", 9e6, ""
    second = load(rows, validation=0.3)
    assert (second.schema, second.validation.rows.tolist()) == (first.schema, first.validation.rows.tolist())
    assert said(second.problems, "No training row has “Elsewhere”").lines == tuple(first.validation.rows + 2)
    median = np.median([ROWS[row + 1][3] for row in first.train.rows])
    assert second.validation.inputs["x"][first.validation.rows, -1] == pytest.approx(median)
    scaled = first.schema.inputs[0].scaling.apply(first.train.inputs["x"][first.train.rows])
    np.testing.assert_allclose(
        [scaled[:, [0, 4, 5]].mean(0), scaled[:, [0, 4, 5]].std(0)], [[0] * 3, [1] * 3], atol=1e-5
    )
    assert set(scaled[:, 1:4].flat) == {0, 1}


def test_timestamps_keep_their_differences(load):
    data = load(with_column(ROWS, "clock", 1.7e9 + COUNT / 4))
    assert [x["clock"] for x, _ in samples_of(data)][:2] == ["1700000000", "1700000000.25"]


def test_dates_that_lost_their_format_are_pointed_out_and_can_be_read(load):
    data = load(changed(ROWS, "picked", lambda day: day.toordinal() - 693594))
    assert said(data.problems, "a spreadsheet's dates").column == "picked"
    assert samples_of(load_recipe(data.recipe.with_column("picked", kind="date"))) == samples_of(load(ROWS))


def test_one_column_of_dates_settles_another(load):
    rows = with_column(
        changed(ROWS, "picked", lambda day: f"{day:%m/%d/%Y}"), "sown", ["01/02/2024", "01/03/2024"] * 30
    )
    assert samples_of(load(rows))[0][0]["sown"] == "2024-01-02"


@pytest.mark.parametrize(
    ("values", "target"),
    [
        (["J", "T"] * 30, "grade"),
        (COUNT % 2 * 10 + NOISE / 100, "grade"),
        ([x if n % 2 else "" for n, x in enumerate(NOISE)], "grade"),
        ([row[2] / 453.6 for row in ROWS[1:]], "mass"),
        ([np.exp(row[2] / 300) for row in ROWS[1:]], "mass"),
    ],
)
def test_a_column_that_gives_the_target_away_is_named_and_kept(load, values, target):
    data = load(with_column(ROWS, "leak", values), target=target)
    assert said(data.problems, "give the target away").column == "leak"
    assert "leak" in kinds_of(data)


def test_classes_that_were_cut_from_a_column_are_noticed(load):
    rows = with_column(ROWS, "heavy", [row[2] > 1500 for row in ROWS[1:]])
    assert said(load(rows, target="heavy").problems, "give the target away").column == "mass"


def test_duplicates_conflicts_and_slips_are_named_by_row(load):
    rows = [*ROWS, ROWS[1], [*ROWS[2][:4], "juice"], [*ROWS[3][:2], 150000, *ROWS[3][3:]]]
    data = load(rows, validation=0)
    assert said(data.problems, "These are duplicates").lines == (2, 62)
    assert said(data.problems, "conflicting labels: “table”, “juice”").lines == (3, 63)
    assert said(data.problems, "“150000” is far from").lines == (64,)
    assert len(data.train) == 63


def test_duplicates_by_chance_make_one_problem(load):
    data = load([["a", "b", "grade"], *([n % 4, n % 5, "xy"[n % 7 % 2]] for n in COUNT)])
    assert "by chance" in said(data.problems, "duplicates").message


def test_imbalance_and_tiny_classes_are_named(load):
    data = load(with_column(ROWS, "kind", ["rare"] * 2 + ["usual"] * 58), target="kind")
    assert said(data.problems, "tiny class “rare” (2)").lines == (2, 3)
    assert "97%" in said(data.problems, "imbalanced").message


@pytest.mark.parametrize("seed", range(4))
def test_no_group_is_on_both_sides_and_each_class_gives_its_share(load, seed):
    patients = [f"p{n % 20}" for n in COUNT]
    data = load(with_column(ROWS, "Patient ID", patients), validation=0.2, split_seed=seed)
    train, held = ({patients[row] for row in split.rows} for split in (data.train, data.validation))
    assert (len(held), train & held) == (4, set())
    assert np.bincount(data.validation.targets["y"][data.validation.rows]).tolist() == [6, 6]
    assert said(data.problems, "Taken as the group").column not in kinds_of(data)


def test_a_group_is_suggested_and_one_that_allows_no_split_is_explained(load):
    assert said(load(with_column(ROWS, "plate", COUNT % 5)).problems, "make this the group").column == "plate"
    data = load(with_column(ROWS, "plate", COUNT % 2), group="plate")
    assert (data.validation, said(data.problems, "no class has a second group").setting) == (None, "group")


def test_the_seed_decides_the_split(load):
    first, again, other = (load(ROWS, split_seed=seed).validation.rows.tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_a_column_may_give_the_splits_and_is_checked_against_the_groups(load):
    rows = with_column(with_column(ROWS, "set", ["train"] * 50 + ["Test"] * 10), "donor", COUNT // 4)
    data = load(rows)
    assert (data.test.rows.tolist(), len(data.train) + len(data.validation)) == (list(range(50, 60)), 50)
    assert said(data.problems, "training and test splits share the group “12”").lines == (52, 53)


def test_a_time_column_puts_the_latest_rows_aside(tmp_path):
    data = load_recipe(DataRecipe(str(save_table(tmp_path / "a.csv", ROWS))).with_column("picked", role="time"))
    assert max(ROWS[row + 1][0] for row in data.train.rows) <= min(ROWS[row + 1][0] for row in data.validation.rows)
    assert (len(data.validation), "picked" in kinds_of(data)) == (6, False)


WORDS = np.array(["a", "b", "c"])[COUNT % 3]
APART, OTHER = NOISE + 3 * (COUNT % 3), NOISE[::-1] * 2


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"sort": WORDS, "length": APART, "width": OTHER}, "sort"),
        ({"sort": COUNT % 3 + 1, "length": APART, "width": OTHER}, "sort"),
        ({"length": NOISE, "Tumour grade": WORDS, "width": OTHER}, "Tumour grade"),
        ({"true_label": COUNT % 3, "stain": WORDS[::-1], "width": OTHER}, "true_label"),
        ({"shop": WORDS, "length": NOISE, "price": OTHER}, "price"),
        ({"shop": WORDS, "length": NOISE, "price": APART}, "price"),
        ({"sex": WORDS, "length": APART, "age": OTHER}, "age"),
        ({"grade": COUNT % 3, "length": NOISE, "price": OTHER}, "price"),
        ({"length": NOISE, "sort": WORDS, "plate": COUNT // 6}, "sort"),
        ({"length": NOISE, "width": OTHER, "animal": WORDS}, "animal"),
    ],
)
def test_the_target_need_not_come_last(load, columns, target):
    data = load([list(columns), *zip(*columns.values(), strict=True)], target=None)
    assert said(data.problems, "Taken as the target").column == data.schema.table.target == target


def test_a_column_of_picture_names_asks_for_their_folder(load):
    data = load(with_column(ROWS, "Image", [f"IMG_{n}" for n in COUNT]))
    assert said(data.problems, "“Image”", "join their folder").setting == "joined"


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("Pat. Nr.", COUNT // 6 + 100, "Taken as the group"),
        ("Subj", COUNT // 6, "Taken as the group"),
        ("Specimen", WORDS, "make this the group column"),
        ("Patient", COUNT // 6 + 0.1, "make this the group column"),
        ("postcode", ["01234", "80331"] * 30, "“01234” are codes"),
    ],
)
def test_codes_are_not_learnt_from_in_silence(load, name, values, words):
    assert said(load(with_column(ROWS, name, values)).problems, words).column == name


def test_dilutions_are_no_times(load):
    assert kinds_of(load(with_column(ROWS, "titre", ["1:10", "1:20", "1:40"] * 20)))["titre"] == "category"


def test_a_confirmed_target_is_still_shown_as_the_guess(load):
    for target, guess in (("grade", "target"), ("mass", "input")):
        assert [column.guessed_role for column in load(ROWS, target=target).table.with_role("target")] == [guess]
