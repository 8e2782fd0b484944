import html

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from layerloom.core.layers.registry import layer_kinds
from layerloom.widgets.palette import Palette
from support.editor import LEFT, type_into


@pytest.fixture
def palette(on_screen):
    palette = on_screen(Palette())
    palette.heard = []
    palette.chosen.connect(palette.heard.append)
    return palette


def listed(palette):
    return {kind for kind, item in palette.items.items() if not item.isHidden()}


def test_every_layer_is_listed_under_its_family_with_its_help(palette):
    for kind, layer in layer_kinds().items():
        item = palette.items[kind]
        assert (item.text(0), item.parent().text(0)) == (layer.title, layer.family)
        assert layer.help().split("\n")[0] in html.unescape(item.toolTip(0))


def test_search_finds_by_keyword_and_enter_adds(palette):
    type_into(palette.search, "Fully conn")
    assert "dense" in listed(palette)
    assert "relu" not in listed(palette)
    type_into(palette.search, "relu")
    assert palette.heard == ["dense", "relu"]
    QTest.keyClick(palette.search, Qt.Key.Key_Escape)
    assert listed(palette) == set(layer_kinds())


def test_arrows_move_through_the_matches(palette):
    type_into(palette.search, "input and output", then=Qt.Key.Key_Down)
    QTest.keyClick(palette.search, Qt.Key.Key_Return)
    assert palette.heard == ["output"]


def test_a_search_that_finds_nothing_says_so_and_adds_nothing(palette):
    type_into(palette.search, "densezzz")
    assert palette.nothing_found.isVisible()
    assert palette.heard == []


def test_a_double_click_adds_a_layer_but_not_a_heading(palette):
    for item in (palette.items["dense"], palette.items["dense"].parent()):
        point = palette.tree.visualItemRect(item).center()
        QTest.mouseClick(palette.tree.viewport(), LEFT, pos=point)
        QTest.mouseDClick(palette.tree.viewport(), LEFT, pos=point)
    assert palette.heard == ["dense"]


def test_a_folded_family_is_still_searched_and_folds_again(palette):
    heading = palette.items["conv2d"].parent()
    QTest.mouseClick(palette.tree.viewport(), LEFT, pos=palette.tree.visualItemRect(heading).center())
    assert not heading.isExpanded()
    type_into(palette.search, "convolution 1-d")
    assert (heading.isExpanded(), palette.heard) == (True, ["conv1d"])
    QTest.keyClick(palette.search, Qt.Key.Key_Escape)
    assert not heading.isExpanded()


def test_layers_that_failed_to_load_are_named(palette, on_screen):
    assert not palette.problems.isVisible()
    palette.show_blocks({}, ["The layer “swirl” can't be loaded."])
    problems = palette.problems
    assert problems.isVisible() and "swirl" in problems.text()
