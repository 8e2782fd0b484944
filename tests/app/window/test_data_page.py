import shutil
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from layerloom.core import data_from_arrays
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.recipe import ColumnKind, ColumnRole
from layerloom.core.data.schema import InputSchema
from layerloom.core.results.typing_in import field_names
from layerloom.core.training.feeding import fed_samples
from layerloom.widgets.data.browser import LEFT_OUT, Rows, Thumbnails
from layerloom.widgets.data.columns import ROLE, TYPE
from layerloom.widgets.data.grids import CellGrid
from layerloom.widgets.data.looks import Look
from layerloom.widgets.data.roster import Roster
from layerloom.widgets.views.pictures.kinds import Bars
from layerloom.widgets.views.sample_panel import SamplePanel
from support.editor import show, type_into
from support.own_data import (
    PATIENCE,
    cell_folder,
    cell_sheet,
    click_cell,
    drop,
    pick,
    seed_table,
    settle,
    texts,
    write_table,
)


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def change_column(user, page, name, place, value):
    page.tabs.setCurrentWidget(page.columns)
    grid = page.columns.grid
    click_cell(user, grid, [grid.cell(row, 0).text for row in range(grid.model().rowCount())].index(name), place)
    action = next(action for action in page.columns.menu.actions() if action.text().startswith(value))
    page.columns.menu.close()
    user.choose(action)
    settle(user)


def jump(user, page, words):
    listed = [page.audit.list.item(row).text() for row in range(page.audit.list.count())]
    click_cell(user, page.audit.list, next(row for row, text in enumerate(listed) if words in text))


def preview_of(user, page):
    earlier = page.preview.drawn
    page.tabs.setCurrentWidget(page.preview)
    user.click(page.preview.again_button)
    user.qtbot.waitUntil(lambda: page.preview.drawn is not earlier, timeout=PATIENCE)
    return page.preview


def test_the_page_is_made_only_when_it_is_opened(user):
    holder = user.window.workspace.panels["data"].widget
    assert holder.column.count() == 0
    user.click(user.window.inspector.data.page_button)
    assert user.window.data.page.thumbnails.grid.count == 7000
    assert holder.minimumSizeHint().width() < 700


def test_counts_and_filters(user, tmp_path):
    page = drop(user, cell_folder(tmp_path / "cells"))
    assert [texts(page.counts, row) for row in (0, 1)] == [["long", "18", "2"], ["round", "18", "2"]]
    grid = page.thumbnails.grid
    assert [grid.tile(place).title for place in range(4)] == ["long", "round"] * 2
    pick(user, page.thumbnails.split_filter, "validation")
    assert [grid.tile(place).badge for place in range(grid.count)] == ["validation"] * 4
    click_cell(user, page.counts, 1, 1)
    assert [(grid.tile(place).title, grid.tile(place).badge) for place in range(grid.count)] == [("round", "")] * 18
    assert pixels(grid.tile(0).image).max() > 100  # though the pictures use a twentieth of their range


def test_the_audit_leads_to_the_files_that_it_names(user, tmp_path):
    folder = cell_folder(tmp_path / "cells")
    shutil.copy(folder / "long" / "cell0.png", folder / "round" / "misfiled.png")
    (folder / "long" / "empty.png").touch()
    page = drop(user, folder)
    grid = page.thumbnails.grid
    jump(user, page, "misfiled.png")
    assert {grid.tile(place).subtitle for place in range(grid.count)} == {"cell0.png", "misfiled.png"}
    jump(user, page, "empty.png")
    assert (grid.count, grid.tile(0).title, grid.tile(0).subtitle) == (1, LEFT_OUT, "empty.png")
    user.click(page.thumbnails.all_button)
    assert grid.count == 41


def test_a_long_list_of_files_leaves_room_for_their_fault_and_new_data_is_read_from_the_top(user, tmp_path):
    page = drop(user, cell_folder(tmp_path / "cells"))
    problem = DataProblem(", ".join(f"long/cell{number}.png" for number in range(90)), "They are blank.")
    data, bar = replace(user.document.dataset, problems=(problem,) * 30), page.audit.list.verticalScrollBar()
    page.audit.show_data(data)
    page.audit.list.scrollToBottom()
    assert bar.value() and page.audit.list.item(0).text().endswith("…: They are blank.")
    page.audit.show_data(data)
    QApplication.processEvents()
    assert bar.maximum() and not bar.value()


def test_subfolders_that_are_not_the_classes_give_way_to_a_spreadsheet(user, tmp_path):
    folder = cell_folder(tmp_path / "cells")
    for day, kind in enumerate(("long", "round")):
        (folder / kind).rename(folder / f"day{day}")
    page = drop(user, folder)
    assert user.document.dataset.schema.classes == ("day0", "day1") and page.from_folders.isVisible()
    user.click(page.sheet_button, cell_sheet(tmp_path / "sheet.csv"))
    settle(user)
    assert user.document.dataset.schema.classes == ("long", "round") and not page.from_folders.isVisible()


def test_the_audit_leads_to_rows_by_the_spreadsheets_numbers(user, tmp_path):
    rows = [(n, n * 7 % 11 + 0.5, "N/A" if n == 9 else n * 5 % 13 + 0.25) for n in range(1, 41)]
    page = drop(user, write_table(tmp_path / "t.csv", [("Trial 3",), (), ("id", "<b>speed", "power"), *rows]))
    jump(user, page, "12")
    grid = page.rows.grid
    assert (grid.model().rowCount(), grid.model().row_title(0)) == (1, "12")
    assert texts(grid, 0) == [LEFT_OUT, "9", "8.5", "N/A"]
    jump(user, page, "“id”")
    assert page.tabs.currentWidget() is page.columns
    assert texts(page.columns.grid, page.columns.grid.currentIndex().row())[:3] == ["id", "▾ number", "▾ ignored"]


def test_each_change_of_a_column_is_one_step_that_the_network_follows(user, tmp_path):
    page, document = drop(user, seed_table(tmp_path / "seeds.csv")), user.document

    def ends():
        assert document.analysis.errors == ()
        return document.analysis.inputs[0].layer.shape, document.analysis.outputs[0].layer.loss

    assert ends() == ((5,), "cross-entropy")
    change_column(user, page, "field", ROLE, "ignored")
    assert ends() == ((2,), "cross-entropy")
    assert texts(page.columns.grid, 2)[ROLE] == "▾ ignored (guess: input)"
    change_column(user, page, "length", ROLE, "target")
    assert ends()[1] == "mse"
    change_column(user, page, "width", TYPE, "category")
    assert document.dataset.schema.inputs[0].features[0].kind == "category"
    for _ in range(2):
        user.press("Ctrl+Z")
        settle(user)
    assert ends() == ((2,), "cross-entropy")


def test_every_type_and_role_is_offered(user, tmp_path):
    columns = drop(user, seed_table(tmp_path / "seeds.csv")).columns
    user.window.data.page.tabs.setCurrentWidget(columns)
    for place, values, guess in ((TYPE, ColumnKind, "number"), (ROLE, ColumnRole, "input")):
        click_cell(user, columns.grid, 0, place)
        offered = [action.text().split(":")[0] for action in columns.menu.actions()]
        columns.menu.close()
        assert offered == [f"{value} (guessed)" if value == guess else value for value in get_args(values)]


def test_the_choices_beside_the_rows(user, tmp_path):
    page = drop(user, seed_table(tmp_path / "seeds.csv"))
    editors = page.choices.editors
    assert (editors["target"].currentText(), editors["task"].currentText()) == ("kind (guessed)", "classes (guessed)")
    assert editors["header_row"].placeholderText() == "1 (guessed)"
    assert not editors["image_size"].isVisible()
    type_into(editors["validation"], "150")
    assert page.choices.refusals["validation"].text() == "Type a percentage from 0 to 99."
    type_into(editors["validation"], "25")
    settle(user)
    assert len(user.document.dataset.validation) == 15
    pick(user, editors["group"], "field")
    assert len(user.document.dataset.validation) == 20


def test_a_worksheet_is_chosen(user, tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for sheet, target in ((book.active, "kind"), (book.create_sheet("Second"), "grade")):
        for row in [("size", target), *((n * 7 % 10 + 0.5, "ab"[n % 2]) for n in range(20))]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    page = drop(user, tmp_path / "book.xlsx")
    pick(user, page.choices.editors["sheet"], "Second")
    assert user.document.dataset.schema.table.target == "grade"


def test_a_log_is_cut_into_windows(user, tmp_path):
    rows = [(round(np.sin(n), 3), round(np.cos(n * 3), 3), ("walk", "run")[n // 100 % 2]) for n in range(800)]
    page = drop(user, write_table(tmp_path / "log.csv", [("ax", "ay", "label"), *rows]))
    type_into(page.choices.editors["window"], "20")
    settle(user)
    assert user.document.dataset.schema.inputs[0].shape == (2, 20)
    assert user.window.data.network.template == "sensor-conv1d"
    assert len(np.unique(pixels(preview_of(user, page).tiles.tile(0).image))) > 2


def test_the_preview_shows_the_pixels_that_are_fed(user, tmp_path):
    x = np.random.default_rng(0).integers(0, 256, (20, 3, 8, 8), np.uint8)
    np.savez(tmp_path / "d.npz", x=x, y=np.arange(20) % 2)
    page = drop(user, tmp_path / "d.npz")
    preview = preview_of(user, page)
    type_into(preview.form.editors["rotation"], "40")
    user.qtbot.waitUntil(lambda: len(preview.drawn.versions) > 1, timeout=PATIENCE)
    training, rows = user.document.project.training, preview.drawn.rows
    assert training.rotation == 40

    def shown(place):
        enlarged = pixels(preview.tiles.tile(place).image)
        middles = (np.arange(8) * 2 + 1) * len(enlarged) // 16
        return enlarged[middles][:, middles].transpose(2, 0, 1)

    fed = fed_samples(user.document.dataset, rows, training.make_augmentation(), training.seed, step=5)["x"]
    assert np.array_equal(shown(4), x[rows[1]])
    assert np.abs(shown(5) - 255 * fed[1]).max() <= 0.51
    assert not np.array_equal(shown(5), shown(6))
    assert not np.array_equal(preview_of(user, page).drawn.rows, rows)


def test_the_preview_of_a_table_names_each_number(user, tmp_path):
    preview = preview_of(user, drop(user, seed_table(tmp_path / "seeds.csv")))
    data = user.document.dataset
    fed = fed_samples(data, preview.drawn.rows, user.document.project.training.make_augmentation())["x"]
    assert preview.numbers.titles == ["length", "width", "field\n= N", "field\n= S", "field\n= W"]
    assert np.allclose(np.array(texts(preview.numbers, 3), float), fed[3], atol=1e-3)
    assert not preview.form.editors["flip"].isVisible()


def test_an_arrays_values_have_the_names_that_the_results_page_gives_them(user, tmp_path):
    np.savez(tmp_path / "d.npz", x=np.arange(40.0).reshape(20, 2), y=np.arange(20) % 2)
    page = drop(user, tmp_path / "d.npz")
    names = field_names(user.document.dataset.schema.inputs[0])
    assert ["split", "target", *names] in [grid.titles for grid in page.findChildren(CellGrid)]
    assert preview_of(user, page).numbers.titles == names == ["x 1", "x 2"]


@pytest.mark.parametrize(
    "shape", [(1, 5, 7), (2, 5, 7), (3, 5, 7), (6, 5, 7), (2, 3, 5, 7), (1, 1, 1), (3, 50), (50, 3)]
)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_any_sample_has_a_thumbnail(qapp, shape, dtype):
    x = np.random.default_rng(0).integers(0, 200, (4, *shape)).astype(dtype)
    look = Look.of(InputSchema("x", shape), x, np.arange(4))
    first, second = (pixels(look.image(sample, 70)) for sample in x[:2])
    assert max(first.shape) == 70
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(("browser", "shape"), [(Thumbnails, (1, 2, 2)), (Rows, (2,))])
def test_only_the_samples_on_the_screen_are_read(qtbot, monkeypatch, browser, shape):
    data = data_from_arrays(np.zeros((8, *shape), np.uint8), np.arange(8) % 2, validation=0)
    roster, read = Roster(replace(data, train=replace(data.train, rows=np.arange(1_000_000) % 8))), set()
    sample = roster.sample
    monkeypatch.setattr(roster, "sample", lambda place: read.add(place) or sample(place))
    view = show(qtbot, browser(), 700, 400)
    qtbot.addWidget(view)
    view.show_roster(roster)
    view.grab()
    view.grid.scrollToBottom()
    view.grab()
    assert 999_999 in read
    assert len(read) < 200


def test_a_guessed_target_is_shown_until_it_is_confirmed(user, tmp_path):
    page = drop(user, seed_table(tmp_path / "seeds.csv"))
    assert page.guess.isVisible()
    assert "“kind”, one of 2 classes" in page.guess.label.text()
    user.click(page.agree_button)
    settle(user)
    assert (page.guess.isVisible(), user.window.document.project.data.target) == (False, "kind")


def test_thumbnails_are_offered_when_a_folder_joins_a_sheet(user, tmp_path):
    drop(user, cell_sheet(tmp_path / "sheet.csv"))
    bar = drop(user, cell_folder(tmp_path / "cells", flat=True)).tabs.tabBar()
    assert bar.tabRect(1).left() >= bar.tabRect(0).width() > 0


def test_a_rows_thumbnail_has_a_bar_for_each_scaled_column(user, tmp_path):
    drop(user, seed_table(tmp_path / "seeds.csv"))
    user.window.reveal("network")
    view, data = user.window.findChild(SamplePanel).thumbnail, user.document.dataset
    user.qtbot.waitUntil(lambda: isinstance(view.picture, Bars), timeout=120_000)
    (part,) = data.schema.inputs
    scaled = part.scaling.apply(data.train.inputs[part.name])
    assert (scaled == view.picture.values).all(1).any() and view.painter.room.width() == view.width()
