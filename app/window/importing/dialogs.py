"""What an import shows: that it is at work, what it refuses, and what it needs to be told."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QLineEdit,
    QProgressBar,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from layerloom.core.arrays import Shape
from layerloom.core.errors import SettingError
from layerloom.core.formats.onnx_in.refusals import ImportRefusedError, fills, open_shape, some_nodes
from layerloom.core.transfer.importing import parse_shape
from layerloom.core.wording import counted
from layerloom.widgets.text import plain_label, plain_tip

_Button = QDialogButtonBox.StandardButton


class _Dialog(QDialog):
    def __init__(self, parent: QWidget, width: int, buttons: _Button) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import a model")
        self.setMinimumWidth(width)
        self.buttons = QDialogButtonBox(buttons)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def _fill(self, *widgets: QWidget) -> None:
        column = QVBoxLayout(self)
        column.setSpacing(10)
        for widget in (*widgets, self.buttons):
            column.addWidget(widget)


class ProgressDialog(_Dialog):
    def __init__(self, name: str, parent: QWidget) -> None:
        super().__init__(parent, 380, _Button.Cancel)
        bar = QProgressBar(minimum=0, maximum=0, textVisible=False)
        bar.setAccessibleName("Importing")
        self._fill(plain_label(f"Turning “{name}” into layers, and checking them…"), bar)


class RefusalsDialog(_Dialog):
    """A row for each operator and reason, with all its nodes."""

    def __init__(self, name: str, error: ImportRefusedError, parent: QWidget) -> None:
        super().__init__(parent, 560, _Button.Close)
        self.table = table = QTableWidget(len(error.groups), 3)
        table.setAccessibleName("Nodes that can't be imported")
        table.setHorizontalHeaderLabels(["Operator", "Nodes", "Why"])
        table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        table.verticalHeader().hide()
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        for row, ((operator, reason), nodes) in enumerate(error.groups.items()):
            for column, text in enumerate((operator, some_nodes(nodes, 4), reason)):
                item = QTableWidgetItem(text)
                item.setToolTip(plain_tip(some_nodes(nodes, 60) if column == 1 else text))
                table.setItem(row, column, item)
        self.copy_button = self.buttons.addButton("Copy the list", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy_button.clicked.connect(lambda: QApplication.clipboard().setText(str(error)))
        self.copy_button.setAutoDefault(False)
        nodes_refused = counted(len(error.refusals), "node")
        advice = "Your project is as it was. If these nodes come first or last, export the model again without them."
        self._fill(
            plain_label(f"“{name}” was not imported, because {nodes_refused} in it can't be turned into layers."),
            table,
            plain_label(advice, "muted"),
        )
        self.resize(760, 380)


class ShapeDialog(_Dialog):
    """`shapes` holds what has been typed and fits, by input. It can be accepted only when that is all of them."""

    def __init__(self, name: str, wanted: Mapping[str, Sequence[int | None]], parent: QWidget) -> None:
        super().__init__(parent, 440, _Button.Ok | _Button.Cancel)
        self._wanted = wanted
        self.shapes: dict[str, Shape] = {}
        self.fields = {key: QLineEdit() for key in wanted}
        parts: list[QWidget] = [plain_label(f"“{name}” takes samples of any size, and layers need to know theirs.")]
        for key, field in self.fields.items():
            field.setAccessibleName(f"Shape of {key}")
            field.setPlaceholderText(f"For example, {open_shape(wanted[key], '32') or '3×32×32'}")
            field.textChanged.connect(self._judge)
            shown = open_shape(wanted[key]) or "any"
            parts += [plain_label(f"The shape of one sample of “{key}” ({shown}):"), field]
        self._fill(*parts)
        self.buttons.button(_Button.Ok).setText("Import")
        self._judge()

    def _judge(self) -> None:
        self.shapes = {}
        for key, field in self.fields.items():
            try:
                shape = parse_shape(field.text())
            except SettingError:
                continue
            if not self._wanted[key] or fills(shape, self._wanted[key]):
                self.shapes[key] = shape
        self.buttons.button(_Button.Ok).setEnabled(len(self.shapes) == len(self.fields))
