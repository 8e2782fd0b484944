import pytest

from layerloom.widgets.runs.table import RunRow, RunsTable
from support.editor import dispose, show


@pytest.mark.parametrize("width", [280, 410, 840])
@pytest.mark.parametrize("score", ["100.0%", "recall@0.5 100.0%"])
def test_the_table_never_scrolls_sideways_and_keeps_the_name_and_the_score(qtbot, width, score):
    table = show(qtbot, RunsTable(), width, 200)
    cells = (score, score, "1,250.5", "interrupted", "25 Dec")
    table.show_rows([RunRow(str(number), (f"A run with a long name {number}", *cells), "") for number in range(30)])
    qtbot.wait(10)
    tree = table.tree
    assert tree.header().length() <= tree.viewport().width() and tree.horizontalScrollBar().maximum() == 0
    assert tree.columnWidth(0) > 70 and tree.columnWidth(1) > tree.fontMetrics().horizontalAdvance(score)
    dispose(table)
