import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from layerloom.core.drawing import edits
from layerloom.core.layers.registry import layer_kinds
from layerloom.core.layers.shapes import Permute
from layerloom.widgets.inspector.inspector import Inspector
from layerloom.widgets.layer_reference import LayerReference
from support.editor import LEFT, type_into


@pytest.fixture
def inspector(document, on_screen):
    return on_screen(Inspector(document), 300, 900)


@pytest.fixture
def form_of(inspector, document, qtbot):
    def select(name):
        document.select([document.project.graph.node(name).id])
        qtbot.waitUntil(inspector.layer_page.isVisible)
        return inspector.layer_page.form

    return select


def layer(document, name="conv1"):
    return document.project.graph.node(name).layer


def open_grid(form):
    QTest.mouseClick(form.editors["table"].open_button, LEFT)
    return form.editors["table"].dialog


def cell(dialog, row, column):
    return dialog.table.visualRect(dialog.table.cells.index(row, column)).center()


def accept(dialog):
    QTest.keyClick(dialog, Qt.Key.Key_Return)


def test_ticks_are_clicked_and_dragged_into_one_undo_step(form_of, document):
    type_into(form_of("input").editors["shape"], "2 8 8")
    dialog = open_grid(form_of("conv1"))
    viewport = dialog.table.viewport()
    QTest.mouseClick(viewport, LEFT, pos=cell(dialog, 0, 0))
    QTest.mousePress(viewport, LEFT, pos=cell(dialog, 1, 1))
    QTest.mouseMove(viewport, cell(dialog, 1, 3))
    QTest.mouseRelease(viewport, LEFT, pos=cell(dialog, 1, 3))
    QTest.mouseClick(dialog.table.horizontalHeader().viewport(), LEFT, pos=QPoint(cell(dialog, 0, 1).x(), 5))
    assert dialog.tally.text() == "5 of 8 ticked."
    accept(dialog)
    assert layer(document).table == ("0111", "1100")
    document.undo()
    assert layer(document).table == "all"


def test_escape_leaves_the_table_alone(form_of, document):
    dialog = open_grid(form_of("conv1"))
    QTest.mouseClick(dialog.none_button, LEFT)
    assert dialog.tally.text() == "0 of 4 ticked. No tick in 1 row and 4 columns."
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert document.undo_label is None


def test_a_table_that_no_longer_fits_is_resized_and_can_go_back_to_all(form_of, document):
    form = form_of("conv1")
    dialog = open_grid(form)
    QTest.mouseClick(dialog.table.viewport(), LEFT, pos=cell(dialog, 0, 1))
    accept(dialog)
    type_into(form.editors["channels"], "6")
    assert document.analysis.errors
    dialog = open_grid(form)
    assert dialog.resized.isVisible()
    accept(dialog)
    assert (layer(document).table, document.analysis.errors) == (("101111",), ())
    QTest.mouseClick(form.editors["table"].reset_button, LEFT)
    assert layer(document).table == "all"


def test_a_large_table_works_and_a_vast_one_is_refused(form_of, document):
    type_into(form_of("input").editors["shape"], "512 3 3")
    form = form_of("conv1")
    type_into(form.editors["channels"], "512")
    dialog = open_grid(form)
    QTest.mouseClick(dialog.table.viewport(), LEFT, pos=cell(dialog, 1, 2))
    QTest.mouseClick(dialog.invert_button, LEFT)
    accept(dialog)
    assert np.argwhere([[tick == "1" for tick in row] for row in layer(document).table]).tolist() == [[1, 2]]
    type_into(form.editors["channels"], "65536")
    assert open_grid(form) is None
    assert "512×65536 is too large" in form.refusals["table"].text()


def test_a_table_needs_an_input(form_of, document):
    document.edit(edits.delete(document.project, [document.project.graph.node("input").id]), "delete")
    form = form_of("conv1")
    assert open_grid(form) is None
    assert form.refusals["table"].isVisible()


def test_words_are_listed_beside_numbers(form_of, document):
    editor = form_of("output").editors["class_weights"]
    type_into(editor, "1 2.5 1")
    assert layer(document, "output").class_weights == (1, 2.5, 1)
    QTest.keyClick(editor, Qt.Key.Key_Down)
    equal, balanced, *_ = editor.menu.actions()
    assert (equal.text(), editor.menu.isVisible()) == ("equal", True)
    QTest.mouseClick(editor.menu, LEFT, pos=editor.menu.actionGeometry(balanced).center())
    assert (layer(document, "output").class_weights, editor.text()) == ("balanced", "balanced")


def test_what_only_the_layer_refuses_stays_in_its_field(form_of, document):
    document.edit(edits.add_layer(document.project, Permute(), (0, 200)), "add")
    form = form_of("permute1")
    type_into(form.editors["order"], "1 1 0")
    assert (form.editors["order"].text(), document.undo_label) == ("1 1 0", "add")
    assert form.refusals["order"].text() == "Order must name each axis from 0 to 2 once, not 1 1 0."
    QTest.keyClick(form.editors["order"], Qt.Key.Key_Escape)
    assert not form.refusals["order"].isVisible()


def test_explain_shows_the_help_of_the_settings_that_apply(form_of, inspector):
    QTest.mouseClick(inspector.explain_button, LEFT)
    explanations = form_of("output").explanations
    assert explanations["weight"].isVisible() and "of at least 0" in explanations["weight"].text()
    assert not explanations["delta"].isVisible()


def test_the_reference_covers_every_setting_of_every_layer(inspector):
    reference = LayerReference(inspector)
    for row, declared in enumerate(layer_kinds().values()):
        reference.index.setCurrentRow(row)
        text = reference.page.toPlainText()
        assert text.startswith(declared.title)
        assert all(field.explanation in text for field in declared.fields())
        assert declared.when_to_use in text and declared.formula in text


def test_the_reference_searches_all_of_the_help(inspector):
    reference = LayerReference(inspector, "gru")
    assert reference.page.toPlainText().startswith("GRU")
    for words, first in (("validation loss rises", "Dropout"), ("relu", "ReLU"), ("zzz", "No layer's help")):
        type_into(reference.search, words, then=None)
        assert reference.page.toPlainText().startswith(first)
