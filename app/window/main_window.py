"""The main window, which joins the features to the document and lays out what they offer."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QToolButton

from layerloom.app.window.budget.feature import Budget
from layerloom.app.window.checks.time_profile import TimeProfile
from layerloom.app.window.checks.tools import WeightTools
from layerloom.app.window.data.feature import Data
from layerloom.app.window.dialogs import Dialogs
from layerloom.app.window.document import Document
from layerloom.app.window.editing.feature import Editing
from layerloom.app.window.explaining.feature import Explaining
from layerloom.app.window.exporting.feature import Exporting
from layerloom.app.window.features import Command, Feature, Panel
from layerloom.app.window.importing.feature import Importing
from layerloom.app.window.project_files import ProjectFiles
from layerloom.app.window.results.feature import Results
from layerloom.app.window.safety.feature import Safety
from layerloom.app.window.shell.feature import Shell
from layerloom.app.window.shell.menus import Menus
from layerloom.app.window.shell.start import Start
from layerloom.app.window.shell.status_bar import StatusBar
from layerloom.app.window.shell.toolbar import enter_typing, make_toolbar
from layerloom.app.window.shell.workspace import Workspace
from layerloom.app.window.stage import Stage
from layerloom.app.window.sweeps.feature import Sweeps
from layerloom.app.window.training.feature import Training
from layerloom.app.window.transfer.feature import Transfer
from layerloom.app.window.views.feature import LiveViews
from layerloom.core.formats.project.project_file import SUFFIX
from layerloom.widgets.inspector.page import Column


class MainWindow(QMainWindow):
    """While a feature is being made, it may use those above it. Afterwards it may use them all."""

    def __init__(self) -> None:
        super().__init__()
        self.document = Document(parent=self)
        self.dialogs = Dialogs(self)
        self.stage = Stage(self.document, self)
        self.status = StatusBar()
        self.editing = Editing(self)
        self.canvas, self.layer_palette = self.editing.canvas, self.editing.palette
        self.explaining = Explaining(self)
        self.inspector, self.verdict = self.explaining.inspector, self.explaining.verdict
        self.runs = Training(self)
        self.training = self.runs.controls
        self.files = ProjectFiles(self.document, self.training, self.dialogs, self)
        self.data = Data(self)
        self.views = LiveViews(self)
        self.results = Results(self)
        self.tools = WeightTools(self.document, self.training, self.dialogs, self)
        self.profile = TimeProfile(self.document, self.canvas.drawing, self.training.engine, self.dialogs)
        self.exporting = Exporting(self)
        self.budget = Budget(self)
        self.importing = Importing(self)
        self.transfer = Transfer(self)
        self.sweeps = Sweeps(self)
        self.shell = Shell(self)
        self.start = Start(self)
        self.safety = Safety(self)
        self.features: tuple[Feature, ...] = (
            self.shell,
            self.start,
            self.editing,
            self.data,
            self.runs,
            self.views,
            self.results,
            self.explaining,
            self.sweeps,
            self.transfer,
            self.importing,
            self.budget,
            self.exporting,
            self.safety,
        )
        self._was_shown = False
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self._lay_out()
        self._connect()
        self._show_title()
        self.reveal("network")
        self.canvas.setFocus()

    def reveal(self, panel: str) -> None:
        """Brings a page or a dock to the front."""
        self.workspace.reveal(panel)

    def shutdown(self) -> None:
        """Ends every thread, without asking about unsaved work. Its recovery copy stays."""
        self.profile.hide()
        self.tools.shutdown()
        for feature in self.features:
            feature.shutdown()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._was_shown:
            self._was_shown = True
            self.workspace.restore()

    def closeEvent(self, event: QCloseEvent) -> None:
        enter_typing()
        event.setAccepted(self.files.may_discard())
        if event.isAccepted():
            self.workspace.remember()
            self.safety.autosave.discard()
            self.shutdown()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(_paths_in(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _paths_in(event.mimeData()):
            event.accept()
            projects = [path for path in paths if path.suffix.lower() == SUFFIX]
            takers = (taker for feature in self.features if (taker := feature.taker_of(paths)))
            take = (
                partial(self.files.open, projects[0]) if projects else next(takers, partial(self.data.take_drop, paths))
            )
            # Later, so that a question doesn't hold up the program that the files came from.
            QTimer.singleShot(0, self, take)

    def createPopupMenu(self) -> QMenu:  # noqa: N802
        # Qt's own menu would offer to hide the toolbar, with no way to get it back.
        menu = QMenu(self)
        menu.addActions([*self.workspace.toggles(), self.menus.actions["reset_panels"]])
        return menu

    def _lay_out(self) -> None:
        drawing = Column()
        drawing.column.setSpacing(0)
        drawing.add(self.canvas, self.verdict)
        drawing.setFocusProxy(self.canvas)
        offered = [panel for feature in self.features for panel in feature.panels()]
        offered.insert(1, Panel("network", "Network", drawing, "page", "graph-outline"))
        self.workspace = Workspace(self, offered)
        self.menus = menus = Menus(self)
        menus.place("Train/run", self.training.toolbar_actions)
        menus.add(self._page_command(number, page) for number, page in enumerate(self.workspace.pages, 1))
        for feature in self.features:
            menus.add(feature.commands())
        menus.place("View/window/&Panels", self.workspace.toggles())
        menus.add([Command("reset_panels", "&Reset the panels", self.workspace.reset, menu="View/window")])
        self.start.list_recent_in(menus.submenu("File/open/Open &recent"))
        menus.fill_bar()
        pages = [menus.actions[f"page_{page.name}"] for page in self.workspace.pages]
        self.toolbar = make_toolbar(menus.actions, pages, self.training.toolbar_actions, self.training.progress)
        self.addToolBar(self.toolbar)
        for name in ("zoom_out", "zoom_in", "zoom_to_fit"):
            button = QToolButton()
            button.setDefaultAction(menus.actions[name])
            self.verdict.row.addWidget(button)

    def _page_command(self, number: int, page: Panel) -> Command:
        def show() -> None:
            self.reveal(page.name)
            page.widget.setFocus()

        def shown() -> bool:
            return self.workspace.page == page.name

        return Command(
            f"page_{page.name}", page.title, show, [f"Ctrl+{number}"], page.icon, menu="View/pages", checked=shown
        )

    def _connect(self) -> None:
        document = self.document
        for feature in self.features:
            feature.message.connect(self.status.say)
        for message in (self.tools.message, self.profile.message, self.files.message):
            message.connect(self.status.say)
        for signal in (
            document.project_changed,
            document.selection_changed,
            document.dataset_changed,
            document.weights_changed,
            self.workspace.page_changed,
            *(feature.commands_changed for feature in self.features),
        ):
            signal.connect(self.menus.refresh)
        self.inspector.reset_wanted.connect(self.tools.reset_weights)
        document.replaced.connect(self.status.forget)
        document.file_changed.connect(self._show_title)

    def _show_title(self) -> None:
        document, actions = self.document, self.menus.actions
        self.setWindowTitle(document.name.replace("[*]", "[*][*]") + "[*] – Layerloom")
        self.setWindowModified(document.modified)
        for name, text, label in (("undo", "&Undo", document.undo_label), ("redo", "&Redo", document.redo_label)):
            actions[name].setText(f"{text} {(label or '').replace('&', '&&')}".strip())


def _paths_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
