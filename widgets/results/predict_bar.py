"""The button that predicts for many files, which gives way to the progress of that."""

from PySide6.QtWidgets import QHBoxLayout, QMenu, QProgressBar, QWidget

from layerloom.widgets.buttons import quiet_button
from layerloom.widgets.data.controls import button


class PredictBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._is_busy = self._finds_boxes = False
        self.predict = button(
            "Predict to CSV", "Write the answers for a whole folder or table to a CSV file.", "table-arrow-right"
        )
        self.menu = QMenu(self)
        self.predict.setMenu(self.menu)
        self.count_folder = button(
            "Count in a folder…", "Find and count the objects in pictures of your own.", "folder-search-outline"
        )
        self.progress = QProgressBar()
        self.progress.setAccessibleName("Progress of the predictions")
        self.progress.setFixedWidth(11 * self.fontMetrics().height())
        self.cancel = quiet_button("Cancel the predictions", "close")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for widget in (self.predict, self.count_folder, self.progress, self.cancel):
            row.addWidget(widget)
        self._show()

    def show_busy(self, is_busy: bool) -> None:
        self._is_busy = is_busy
        self._show()

    def offer(self, *, finds_boxes: bool) -> None:
        self._finds_boxes = finds_boxes
        self._show()

    def _show(self) -> None:
        self.predict.setVisible(not (self._is_busy or self._finds_boxes))
        self.count_folder.setVisible(self._finds_boxes and not self._is_busy)
        for widget in (self.progress, self.cancel):
            widget.setVisible(self._is_busy)
