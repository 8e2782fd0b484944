import configparser
import gc
import os
import shlex
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAccessible, QAction, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenuBar,
    QScrollBar,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from layerloom import core as ll
from layerloom.app.window.main_window import MainWindow
from layerloom.app.window.shell.preferences import preferences, recent_projects
from layerloom.core.data.media.cache import cache_usage
from layerloom.widgets.command_search import name_of
from layerloom.widgets.start.gallery import template_pictures
from support.editor import LEFT, PLAIN, dispose, show


def search_for(user, text):
    user.press("Ctrl+K")
    search = QApplication.activePopupWidget()
    QTest.keyClicks(search.field, text)
    rows = [search.found.topLevelItem(row) for row in range(search.found.topLevelItemCount())]
    return search, [[item.text(column) for column in range(3)] for item in rows]


def test_the_command_search_lists_every_menu_entry_with_its_shortcut(user):
    def entries(actions):
        for action in actions:
            if menu := action.menu():
                yield from entries(menu.actions())
            elif action.text():
                yield action

    search, rows = search_for(user, "")
    search.close()
    listed = sorted((name.removesuffix(" ✓"), keys) for name, _, keys in rows)
    offered = entries(user.window.menuBar().actions())
    assert listed == sorted((name_of(action), action.shortcut().toString()) for action in offered)
    assert ["Save", "File", "Ctrl+S"] in rows


def test_no_two_commands_have_one_name(user):
    names = [command.name for feature in user.window.features for command in feature.commands()]
    assert sorted(names) == sorted(set(names))


def test_a_command_that_was_found_runs_and_one_that_cannot_does_not(user):
    search, _ = search_for(user, "redo")
    QTest.keyClick(search.field, Qt.Key.Key_Return)
    assert search.nothing.isVisible() and "just now" in search.nothing.text()
    QTest.keyClick(search.field, Qt.Key.Key_Escape)
    search, _ = search_for(user, "all sel")
    QTest.keyClick(search.field, Qt.Key.Key_Return)
    assert len(user.document.selection) == len(user.document.project.graph.nodes)
    assert QApplication.activePopupWidget() is None


def test_a_card_on_the_start_page_opens_its_template(user):
    user.press("Ctrl+1")
    gallery = user.window.start.page.gallery
    assert gallery.isVisible() and not user.window.layer_palette.isVisible()
    (card,) = gallery.findItems("spirals", Qt.MatchFlag.MatchExactly)
    gallery.scrollToItem(card)
    QTest.mouseClick(gallery.viewport(), LEFT, PLAIN, gallery.visualItemRect(card).center())
    user.qtbot.waitUntil(lambda: user.document.name == "spirals", timeout=60_000)
    assert user.window.canvas.isVisible() and user.window.layer_palette.isVisible()


@pytest.mark.parametrize("name", ll.template_names())
def test_each_templates_picture_is_up_to_date(name):
    project = ll.from_template(name)
    analysis = ll.analyse(project.graph, project.schema)
    sizes = [analysis.facts[node.id].values[0].size for node in analysis.network]
    assert template_pictures()[f"{name}/sizes"].tolist() == sizes, "Run tools/make_template_pictures.py"
    assert np.ptp(template_pictures()[f"{name}/sample"]) > 100


def test_recent_projects_are_listed_newest_first_and_open(user, tmp_path):
    odd = "two & three" if os.name == "nt" else "two & <b>three"  # Windows allows no < in a name.
    user.press("Ctrl+S", tmp_path / "one")
    user.document.model().save(tmp_path / f"{odd}.layerloom")
    user.press("Ctrl+O", tmp_path / f"{odd}.layerloom")
    assert [path.stem for path in recent_projects()] == [odd, "one"]
    user.press("Ctrl+1")
    recent = user.window.start.page.recent
    recent.setCurrentRow(1)
    QTest.keyClick(recent, Qt.Key.Key_Return)
    assert user.document.path == tmp_path / "one.layerloom"
    assert user.window.workspace.page == "network"
    user.choose(user.window.menus.submenu("File/open/Open &recent").actions()[1])
    assert user.document.name == odd


def test_changing_pages_and_projects_leaves_no_tabs_or_actions_behind(user, tmp_path):
    def go_round(name):
        user.press("Ctrl+Shift+S", tmp_path / name)
        for page in ("network", "data", "start"):
            user.window.reveal(page)
            user.qtbot.wait(1)
        gc.collect()
        return sum(type(each) in (QTabBar, QAction) and not isValid(each) for each in gc.get_objects())

    dead = [go_round(name) for name in "abcd"]
    assert dead[-1] <= dead[1]
    bars = user.window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly)
    assert bars and not any(bar.isVisible() and bar.geometry().intersects(user.window.rect()) for bar in bars)


def test_damaged_preferences_are_ignored(user):
    for key in ("recent", "arrangements/network"):
        preferences().setValue(key, "[3, {")
    user.window.workspace.restore()
    assert recent_projects() == [] and user.window.layer_palette.isVisible()


def test_a_dropped_project_opens(user, tmp_path):
    ll.Model(ll.from_template("spirals")).save(tmp_path / "sent.layerloom")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(tmp_path / "sent.layerloom")])
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(user.hand.viewport, kind(QPointF(40, 40), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    user.qtbot.waitUntil(lambda: user.document.name == "sent")


def test_docks_are_remembered_for_each_page_and_can_be_reset(user, qtbot):
    window = user.window
    window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, window.workspace.docks["inspector"])
    window.workspace.docks["layers"].close()
    user.press("Ctrl+1")
    assert not window.inspector.isVisible()
    window.close()
    again = show(qtbot, MainWindow(), 1366, 740)
    try:
        inspector = again.workspace.docks["inspector"]
        assert again.dockWidgetArea(inspector) == Qt.DockWidgetArea.LeftDockWidgetArea
        assert inspector.isVisible() and not again.layer_palette.isVisible()
        again.menus.actions["reset_panels"].trigger()
        assert again.dockWidgetArea(inspector) == Qt.DockWidgetArea.RightDockWidgetArea
        assert again.layer_palette.isVisible()
    finally:
        again.shutdown()
        dispose(again)


def test_presentation_mode_enlarges_the_type_and_gives_everything_back(user):
    window = user.window
    size = window.status.news.font().pointSizeF()
    views, curves = window.views.views, window.training.curves
    sizes = views.size(), curves.size()
    user.press("F11")
    assert window.isFullScreen() and not window.layer_palette.isVisible()
    assert window.status.news.font().pointSizeF() > 1.3 * size
    user.qtbot.waitUntil(lambda: views.height() > 0.7 * window.height())
    assert window.workspace.docks["inspector"] in window.tabifiedDockWidgets(window.workspace.docks["layer"])
    user.press("F11")
    user.qtbot.waitUntil(lambda: (views.size(), curves.size()) == sizes)
    assert not window.isFullScreen() and window.layer_palette.isVisible()
    assert window.status.news.font().pointSizeF() == size


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are Linux's")
def test_the_desktop_entry_starts_this_installation(user, user_folders, monkeypatch):
    monkeypatch.setattr(sys, "executable", '/opt/my "tools"/100%/python')
    user.choose(user.window.menus.actions["desktop_entry"])
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(user_folders / "data/applications/layerloom.desktop")
    command = entry["Desktop Entry"]["Exec"].replace("\\\\", "\\").replace("%%", "%")
    assert shlex.split(command) == [sys.executable, "-P", "-m", "layerloom.app.launcher", "%f"]
    assert (user_folders / "data/icons/hicolor/scalable/apps/layerloom.svg").is_file()


def test_every_control_has_a_name_for_a_screen_reader(user):
    kinds = (QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit)
    inner = (QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QMenuBar, QTabBar)
    nameless = set()
    user.document.select([user.hand.id("conv1")])
    for name in user.window.workspace.panels:
        if user.window.workspace.panels[name].place != "status":
            user.window.reveal(name)
            user.qtbot.wait(1)
        for control in user.window.findChildren(QWidget):
            own = not isinstance(control, QScrollBar) and not isinstance(control.parent(), inner)
            shown = isinstance(control, kinds) and own and control.isVisible()
            if shown and not QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name):
                nameless.add((name, type(control.parent()).__name__, type(control).__name__, control.toolTip()))
    assert nameless == set()


def test_emptying_the_cache_frees_it_and_keeps_the_files(user, tmp_path):
    for number in range(8):
        (tmp_path / "cells" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), 20 * number).save(tmp_path / "cells" / "ab"[number % 2] / f"{number}.png")
    ll.load_data(tmp_path / "cells")
    assert cache_usage() > 0
    user.choose(user.window.menus.actions["clear_cache"])
    assert cache_usage() == 0 and len(ll.load_data(tmp_path / "cells", validation=0).train) == 8
