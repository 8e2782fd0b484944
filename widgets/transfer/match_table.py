"""Which of a file's arrays would go to which layer."""

from collections.abc import Sequence

from layerloom.core.formats.weights.matching import LayerMatch
from layerloom.widgets.result_table import ResultTable
from layerloom.widgets.theme import icon

_MARKS = {"unchanged": ("mdi6.minus", "muted"), "by order (a guess)": ("mdi6.help-circle", "advice")}


class MatchTable(ResultTable):
    def __init__(self) -> None:
        super().__init__(["Layer", "Weights", "In the file", "Matched"], numeric=())
        self.setAccessibleName("What matched")

    def show_matches(self, rows: Sequence[LayerMatch]) -> None:
        self.clear()
        for number, row in enumerate(rows):
            self.add([row.layer, row.shapes, row.source, row.how], good=True)
            if row.how in _MARKS and (item := self.topLevelItem(number)):
                item.setIcon(self.columnCount() - 1, icon(*_MARKS[row.how]))
