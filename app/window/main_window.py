"""The main window, which lays the panels out and joins them to the document."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QSplitter, QToolBar, QToolButton, QWidget

from layerloom.app.window.checks.time_profile import TimeProfile
from layerloom.app.window.checks.tools import WeightTools
from layerloom.app.window.data_keeper import DataKeeper
from layerloom.app.window.dialogs import Dialogs
from layerloom.app.window.document import Document
from layerloom.app.window.menus import Menus
from layerloom.app.window.project_files import ProjectFiles
from layerloom.app.window.status_bar import StatusBar
from layerloom.app.window.training.controls import TrainingControls
from layerloom.core.layers.registry import plugin_problems
from layerloom.widgets.canvas.canvas import Canvas
from layerloom.widgets.canvas.verdict_bar import VerdictBar
from layerloom.widgets.inspector.inspector import Inspector
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.palette import Palette


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.document = Document(parent=self)
        self.dialogs = Dialogs(self)
        self.layer_palette = Palette(plugin_problems())
        self.canvas = Canvas(self.document)
        self.verdict = VerdictBar(self.document)
        self.inspector = Inspector(self.document)
        self.training = TrainingControls(self.document, self)
        self.data = DataKeeper(self.document, self.dialogs, self)
        self.files = ProjectFiles(self.document, self.training, self.dialogs, self)
        self.tools = WeightTools(self.document, self.training, self.dialogs, self)
        self.profile = TimeProfile(self.document, self.canvas.drawing, self.training.engine, self.dialogs)
        self.menus = Menus(self)
        self.toolbar = self._make_toolbar()
        self.setCentralWidget(self._lay_out())
        self.status = StatusBar()
        self.setStatusBar(self.status)
        self._connect()
        self._show_title()
        self.canvas.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.canvas.setFocus()  # enters a setting that is still being typed
        event.setAccepted(self.files.may_discard())
        if event.isAccepted():
            self.data.shutdown()
            self.profile.hide()
            self.tools.shutdown()
            self.training.shutdown()

    def createPopupMenu(self) -> QMenu:  # noqa: N802
        # Qt's own menu would offer to hide the toolbar, with no way to get it back.
        return QMenu(self)

    def _make_toolbar(self) -> QToolBar:
        toolbar, actions = self.addToolBar("Toolbar"), self.menus.actions
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(18, 18))
        toolbar.addActions([actions[name] for name in ("new", "open", "save", "undo", "redo")])
        toolbar.addSeparator()
        toolbar.addActions(list(self.training.toolbar_actions))
        toolbar.addSeparator()
        progress = self.training.progress
        progress.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        toolbar.addWidget(progress)
        toolbar.addSeparator()
        toolbar.addAction(actions["export"])
        for action in toolbar.actions():
            if isinstance(button := toolbar.widgetForAction(action), QToolButton):
                # Moving the focus enters a setting that is still being typed, and keeps Space for panning.
                button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                button.pressed.connect(self.canvas.setFocus)
                if action in (*self.training.toolbar_actions, actions["export"]):
                    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        return toolbar

    def _lay_out(self) -> QWidget:
        for name in ("zoom_out", "zoom_in", "zoom_to_fit"):
            button = QToolButton()
            button.setDefaultAction(self.menus.actions[name])
            self.verdict.row.addWidget(button)
        drawing = Column()
        drawing.column.setSpacing(0)
        drawing.add(self.canvas, self.verdict)
        em = self.fontMetrics().height()
        self.inspector.setMinimumWidth(18 * em)
        editor = _split(Qt.Orientation.Horizontal, (self.layer_palette, 14 * em, 0), (drawing, 1, 1))
        work = _split(Qt.Orientation.Vertical, (editor, 6000, 3), (self.training.views, 4000, 2))
        return _split(Qt.Orientation.Horizontal, (work, 1, 1), (self.inspector, 20 * em, 0))

    def _connect(self) -> None:
        panel = self.inspector.data
        for signal, slot in (
            (self.layer_palette.chosen, self.canvas.add_layer),
            (self.verdict.layer_wanted, self.canvas.reveal),
            (self.verdict.fit_wanted, self.data.fit_network),
            (self.inspector.delete_wanted, self.canvas.delete_selection),
            (self.inspector.reset_wanted, self.tools.reset_weights),
            (self.tools.message, self.status.say),
            (self.profile.message, self.status.say),
            (panel.file_wanted, self.data.choose_file),
            (panel.folder_wanted, self.data.choose_folder),
            (panel.sample_wanted, self.data.choose),
            (panel.fit_wanted, self.data.fit_network),
            (self.data.state_changed, panel.show_state),
            (self.data.message, self.status.say),
            (self.files.message, self.status.say),
            (self.training.message, self.status.say),
            (self.training.refused, self._report_refusal),
            (self.training.failed, self._report_training),
            (self.document.replaced, self.status.forget),
            (self.document.file_changed, self._show_title),
        ):
            signal.connect(slot)

    def _report_refusal(self, message: str) -> None:
        self.dialogs.show_error("Training can't start.", message)

    def _report_training(self, message: str) -> None:
        self.dialogs.show_error("Training can't go on.", message)

    def _show_title(self) -> None:
        self.setWindowTitle(self.document.name.replace("[*]", "[*][*]") + "[*] – Layerloom")
        self.setWindowModified(self.document.modified)


def _split(orientation: Qt.Orientation, *parts: tuple[QWidget, int, int]) -> QSplitter:
    """Each part is a widget, its first size and its share of any spare room."""
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=1)
    for number, (widget, _, stretch) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(number, stretch)
    splitter.setSizes([size for _, size, _ in parts])
    return splitter
