"""docs/tutorials/embedded.md, step for step. Its code and commands are run as the page prints them."""

import csv
import re
from contextlib import chdir
from pathlib import Path

import numpy as np
from PySide6.QtTest import QTest

from support.c_programs import command, needs_gcc, symbol_sizes
from support.editor import LEFT, type_into
from support.own_data import PATIENCE, drop, settle
from support.systems import posix_only

TUTORIAL = Path(__file__).parents[4] / "docs/tutorials/embedded.md"
BUDGET = 32 * 1024


def printed(language):
    (block,) = re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return block


def wait(user, condition):
    user.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)


def figures_after(user, change):
    """What the status bar says once it has caught up with a change."""
    budget = user.window.budget
    before = budget.reading
    change()
    wait(user, lambda: budget.reading.footprint and budget.reading != before)
    return budget.reading.footprint


def cut_into_windows(user, log, pose):
    page = drop(user, log)
    assert any("looks like a log" in problem.message for problem in user.document.dataset.problems)
    type_into(page.choices.editors["window"], "128")
    settle(user)
    data = user.document.dataset
    assert [feature.column for feature in data.schema.inputs[0].features] == ["acc_x", "acc_y", "acc_z"]
    assert (data.schema.inputs[0].shape, user.window.data.network.template) == ((3, 128), "sensor-conv1d")
    user.click(page.agree_button)
    settle(user)
    data = user.document.dataset
    trained_on, held_back = (set(split.origins.groups[split.rows]) for split in (data.train, data.validation))
    assert held_back and not held_back & trained_on
    page.tabs.setCurrentWidget(page.thumbnails)
    pose("embedded-windows", user.window)


def fit_the_budget(user, pose):
    budget, button = user.window.budget, user.window.budget.button
    wait(user, lambda: "flash 5" in button.text())
    user.click(button)
    popup = budget.popup
    type_into(popup.ram, "32")
    type_into(popup.flash, "32")
    assert button.over and round(budget.reading.footprint.flash / 1024) == 53
    assert "over the flash budget. Try int8" in popup.verdict.text()
    assert figures_after(user, popup.int8.click).flash < 15 * 1024 and not (button.over or popup.verdict.isVisible())

    costliest = popup.layers.topLevelItem(0)
    assert costliest.text(0) == "conv3"
    QTest.mouseClick(popup.layers.viewport(), LEFT, pos=popup.layers.visualItemRect(costliest).center())
    wait(user, lambda: user.window.inspector.layer_page)
    channels = user.window.inspector.layer_page.form.editors["channels"]
    assert figures_after(user, lambda: type_into(channels, "256")).flash > BUDGET and button.over
    user.click(button)
    assert "over the flash budget. Shrink" in popup.verdict.text()
    pose("embedded-budget", popup)
    popup.close()
    assert figures_after(user, lambda: type_into(channels, "96")).flash < BUDGET and not button.over


def train(user):
    training = user.window.training
    user.choose(training.actions.train)
    wait(user, lambda: user.document.weights and not training.is_running)
    assert float(re.search(r"validation accuracy ([\d.]+)%", user.window.status.news.text())[1]) >= 95


def export(user, path):
    user.press("Ctrl+E")
    dialog = user.window.exporting.session.dialog
    wait(user, dialog.export_button.isEnabled)
    assert dialog.wants_int8 and "within the budget" in dialog.sizes.text()
    user.click(dialog.export_button, path)
    wait(user, lambda: not dialog.is_working)
    assert "Checked with a C compiler" in dialog.outcome.text()
    assert float(re.search(r"([\d.]+)% as int8", dialog.outcome.text())[1]) >= 95
    user.click(dialog.close_button)


@needs_gcc
@posix_only("the page's commands are a POSIX shell's")
def test_a_sensor_log_becomes_int8_c_that_fits_compiles_and_agrees(user, pose, tmp_path):
    with chdir(tmp_path):
        exec(printed("python"), {})
    cut_into_windows(user, tmp_path / "wrist.csv", pose)
    fit_the_budget(user, pose)
    train(user)
    export(user, tmp_path / "wrist.c")

    stated = tuple(map(int, re.findall(r"WRIST_(?:RAM|FLASH)_BYTES (\d+)", (tmp_path / "wrist.h").read_text())))
    planned = user.window.budget.reading.footprint
    command("gcc", "-c", "wrist.c", folder=tmp_path)
    assert stated == (planned.ram, planned.flash) == symbol_sizes(tmp_path / "wrist.o") and sum(stated) < BUDGET
    command("gcc", "wrist.o", "wrist_test.c", "-lm", "-o", "self_test", folder=tmp_path)
    assert command("./self_test", folder=tmp_path) == b"wrist: passed\n"

    (tmp_path / "main.c").write_text(printed("c"))
    in_c = [line.split() for line in command("sh", "-ec", printed("sh"), folder=tmp_path).decode().splitlines()]

    answers = tmp_path / "answers.csv"
    user.window.reveal("results")
    user.choose(user.window.menus.actions["predict_file"], tmp_path / "readings.csv", answers)
    wait(user, answers.exists)
    in_app = list(csv.DictReader(answers.read_text("utf-8").splitlines()))[::2]
    pairs = list(zip(in_c, in_app, strict=True))
    assert len(pairs) == 24_000 // 128 and len({name for name, _ in in_c}) == 4
    assert all(name == row["prediction"] for (name, _), row in pairs if float(row[row["prediction"]]) > 0.75)
    assert np.mean([name == row["prediction"] for (name, _), row in pairs]) >= 0.98
    assert np.mean([abs(float(chance) - float(row[name])) for (name, chance), row in pairs]) < 0.01
