from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from layerloom import core as ll
from layerloom.app.window.budget import feature
from layerloom.core.formats.c_out.footprint import footprint
from layerloom.core.project import Budget
from layerloom.widgets.budget.reading import against, memory_size
from layerloom.widgets.theme import DARK, LIGHT, themes
from support.editor import LEFT
from support.own_data import drop, seed_table


def wait_for_figures(user, int8=False):
    wanted = footprint(user.document.analysis, int8)
    user.qtbot.waitUntil(lambda: user.window.budget.reading.footprint == wanted, timeout=30_000)
    return wanted


def draw(user, graph):
    user.document.edit(replace(user.document.project, graph=graph), "draw")


def test_the_status_bar_turns_red_past_a_budget_that_is_kept_in_the_project(user, tmp_path):
    budget, button, sizes = user.window.budget, user.window.budget.button, wait_for_figures(user)
    assert button.isVisible() and not button.over
    assert button.text() == f"RAM {memory_size(sizes.ram)}  ·  flash {memory_size(sizes.flash)}"

    user.click(button)
    popup, limit = budget.popup, sizes.flash // 2048
    assert popup.isVisible() and not popup.verdict.isVisible()
    assert popup.layers.topLevelItem(0).text(1) == memory_size(max(cost.ram for cost in sizes.layers))
    popup.flash.setFocus()
    popup.flash.selectAll()
    QTest.keyClicks(popup.flash, f"{limit}\r")
    assert user.document.project.budget == Budget(flash=limit * 1024)
    assert button.over and LIGHT.error in button.styleSheet() and button.text().endswith(f" of {limit} KiB")
    assert "over the flash budget. Try int8" in popup.verdict.text()
    assert popup.layers.topLevelItem(0).text(0) == max(sizes.layers, key=lambda cost: cost.flash).name
    themes().choose("dark")
    assert DARK.error in button.styleSheet()

    popup.int8.click()
    wait_for_figures(user, int8=True)
    assert button.text().startswith("int8 RAM") and not button.over and not button.styleSheet()
    user.document.model().save(tmp_path / "kept.layerloom")
    assert ll.load(tmp_path / "kept.layerloom").project.budget == Budget(None, limit * 1024, True)

    popup.ram.setFocus()
    popup.ram.selectAll()
    QTest.keyClicks(popup.ram, "300")
    first = popup.layers.topLevelItem(0)
    layer = user.document.project.graph.node(first.text(0)).id
    QTest.mouseClick(popup.layers.viewport(), LEFT, pos=popup.layers.visualItemRect(first).center())
    assert not popup.isVisible() and user.document.selection == (layer,)
    assert user.document.project.budget.ram == 300 * 1024, "what was typed is not lost"

    for _ in range(3):
        user.document.undo()
    wait_for_figures(user)
    user.choose(user.window.menus.actions["budget"])
    assert popup.floats.isChecked() and (popup.ram.text(), popup.flash.text()) == ("no limit", "no limit")
    QTest.keyClick(popup, Qt.Key.Key_Escape)
    assert not popup.isVisible() and user.document.project.budget == Budget()


def test_edits_never_wait_for_the_planner_and_it_says_why_there_are_no_figures(user, monkeypatch):
    budget, planned, read = user.window.budget, [], feature.read
    wait_for_figures(user)
    monkeypatch.setattr(feature, "read", lambda *arguments: planned.append(arguments) or read(*arguments))
    for units in range(5, 10):
        layers = ll.Reshape((28, 28)), ll.LSTM(units), ll.Dense(10)
        draw(user, ll.chain(ll.Input((1, 28, 28)), *layers, ll.Output()))
    assert not planned
    user.document.set_dataset(None)
    user.document.replace(ll.Model(ll.Project(user.document.project.graph, budget=Budget(ram=1 << 20))))
    wait_for_figures(user)
    assert len(planned) == 1 and not budget.button.over

    budget.open()
    budget.popup.int8.click()
    user.qtbot.waitUntil(lambda: budget.button.text() == "No int8 form", timeout=30_000)
    assert budget.button.over and budget.popup.verdict.text() == "“lstm1”: LSTM has no int8 form."
    draw(user, ll.Graph())
    user.qtbot.waitUntil(lambda: budget.button.text() == "RAM and flash", timeout=30_000)
    assert not budget.button.over and "once the network has an input" in budget.popup.remark.text()
    budget.popup.hide()


def test_sizes_are_in_a_data_sheets_units():
    assert [memory_size(size) for size in (0, 1023, 1024, 1536, 5 << 20)] == [
        "0 B",
        "1023 B",
        "1 KiB",
        "1.5 KiB",
        "5 MiB",
    ]
    assert [against(1536, limit) for limit in (None, 2048, 1 << 20)] == ["1.5 KiB", "1.5 of 2 KiB", "1.5 KiB of 1 MiB"]


def test_a_budget_outlasts_the_network_that_is_drawn_for_new_data(user, tmp_path):
    budget, graph = Budget(1024, 2048, int8=True), user.document.project.graph
    user.document.edit(replace(user.document.project, budget=budget), "change the budget")
    drop(user, seed_table(tmp_path / "seeds.csv"))
    assert user.document.project.graph != graph and user.document.project.budget == budget
