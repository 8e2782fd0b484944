"""Where the user brings pictures of their own, and takes away the counts."""

from collections.abc import Sequence

from PySide6.QtWidgets import QMenu, QPushButton

from layerloom.core.data.dataset import DataProblem
from layerloom.widgets.buttons import quiet_button, tool_button
from layerloom.widgets.inspector.page import Notices
from layerloom.widgets.results.boxes.tables import ClassTable
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import icon

INVITATION = (
    "Drop a folder or some pictures here, or choose them above, and the network finds and counts the objects in "
    "each. They need no labels, but should have the field of view of the training pictures."
)
_MOST_LETTERS, _MOST_IN_TIP = 150, 20


class OwnPane(ClassTable):
    """The totals of each class, under the buttons."""

    def __init__(self) -> None:
        super().__init__("Your pictures")
        self.save.hide()
        self.choose_folder = tool_button("Folder…", "Count in every picture of a folder.", "folder-open-outline")
        self.choose_file = tool_button("Picture…", "Count in one picture.", "image-outline")
        self.clear = quiet_button("Put these pictures away", "close")
        self.export = QPushButton(icon("mdi6.tray-arrow-down"), "Save")
        self.export.setToolTip(plain_tip("Saves what is shown: these weights, at the sliders' settings."))
        menu = QMenu(self)
        self.save_counts = menu.addAction("&Counts as CSV…")
        self.save_boxes = menu.addAction("&Boxes as CSV or COCO JSON…")
        self.save_pictures = menu.addAction("&Pictures with their boxes drawn in…")
        self.export.setMenu(menu)
        for place, button in enumerate((self.choose_folder, self.choose_file, self.clear)):
            self.header.insertWidget(place, button)
        self.add_control(self.export)
        self.problems = Notices()
        self.column.addWidget(self.problems)

    def show_nothing(self, reason: str) -> None:
        self.show_notice(reason)
        self.show_problems(())
        self.export.setEnabled(False)
        self.clear.setEnabled(reason != INVITATION)

    def show_problems(self, problems: Sequence[DataProblem]) -> None:
        """The first, and the rest in its tooltip."""
        lines = [f"{problem.where}: {problem.message}" for problem in problems]
        first = [line if len(line) <= _MOST_LETTERS else f"…{line[-_MOST_LETTERS:]}" for line in lines[:1]]
        more = f" Point here for {len(lines) - 1:,} more." * (len(lines) > 1)
        self.problems.show_notices([(line + more, "advice") for line in first])
        self.problems.setToolTip(plain_tip(*lines[:_MOST_IN_TIP]))
