"""The pages in the middle of the window, and the docks around them. Each page remembers its own arrangement."""

from collections.abc import Iterable

from PySide6.QtCore import QByteArray, QChildEvent, QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QTabBar, QTabWidget, QToolBar, QWidget
from shiboken6 import isValid

from layerloom.app.window.features import Panel
from layerloom.app.window.shell.preferences import preferences

Area = Qt.DockWidgetArea
_AREAS = {
    "left": Area.LeftDockWidgetArea,
    "right": Area.RightDockWidgetArea,
    "bottom left": Area.BottomDockWidgetArea,
    "bottom right": Area.BottomDockWidgetArea,
}
# Saved arrangements with another number are ignored.
_VERSION = 1


class Workspace(QObject):
    page_changed = Signal()

    def __init__(self, window: QMainWindow, panels: Iterable[Panel]) -> None:
        super().__init__(window)
        self._window = window
        self.panels = {panel.name: panel for panel in panels}
        self.docks: dict[str, QDockWidget] = {}
        self.page = ""
        self.is_presenting = False
        self._stack = QStackedWidget()
        self._strips: dict[str, QToolBar] = {}
        self._no_titles: dict[str, QWidget] = {}
        self._arrangements: dict[str, QByteArray] = {}
        self._titles_soon = QTimer(self, singleShot=True, interval=0)
        self._titles_soon.timeout.connect(self._show_titles)
        window.setCentralWidget(self._stack)
        window.setDockOptions(
            QMainWindow.DockOption.AllowNestedDocks
            | QMainWindow.DockOption.AllowTabbedDocks
            | QMainWindow.DockOption.GroupedDragging
        )
        window.setTabPosition(Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        window.setDocumentMode(True)
        self._tab_bars: set[QTabBar] = set()
        window.installEventFilter(self)
        for panel in self.panels.values():
            self._add(panel)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Qt makes new tab bars for each arrangement, and PySide never lets go of those that findChildren has found.
        if isinstance(event, QChildEvent) and event.polished() and isinstance(child := event.child(), QTabBar):
            self._tab_bars.add(child)
        return False

    @property
    def pages(self) -> list[Panel]:
        return [panel for panel in self.panels.values() if panel.place == "page"]

    def toggles(self) -> list[QAction]:
        holders: list[QDockWidget | QToolBar] = [*self.docks.values(), *self._strips.values()]
        return [each.toggleViewAction() for each in holders]

    def reveal(self, name: str) -> None:
        """Brings a page or a dock to the front. A dock that doesn't belong on this page brings its own."""
        panel = self.panels[name]
        if panel.place == "page":
            self._go_to(name, self.is_presenting)
            return
        holder = self.docks.get(name) or self._strips[name]
        if holder.isHidden() and panel.pages and self.page not in panel.pages:
            self._go_to(panel.pages[0], self.is_presenting)
        holder.show()
        holder.raise_()

    def present(self, presenting: bool) -> None:
        self._go_to(self.page, presenting)

    def reset(self) -> None:
        self._arrangements.clear()
        preferences().remove("arrangements")
        self._arrange()

    def remember(self) -> None:
        self._keep()
        stored = preferences()
        for key, arrangement in self._arrangements.items():
            stored.setValue(f"arrangements/{key}", arrangement)

    def _add(self, panel: Panel) -> None:
        panel.widget.setAccessibleName(panel.widget.accessibleName() or panel.title)
        if panel.place == "page":
            self._stack.addWidget(panel.widget)
        elif panel.place == "status":
            self._window.statusBar().addPermanentWidget(panel.widget)
        elif panel.place == "strip":
            strip = self._strips[panel.name] = QToolBar(panel.title, movable=False)
            strip.setObjectName(panel.name)
            strip.setProperty("role", "strip")
            strip.addWidget(panel.widget)
            self._window.addToolBar(Qt.ToolBarArea.BottomToolBarArea, strip)
        else:
            dock = self.docks[panel.name] = QDockWidget(panel.title, self._window)
            dock.setObjectName(panel.name)
            dock.setWidget(panel.widget)
            self._no_titles[panel.name] = QWidget(dock)
            self._no_titles[panel.name].hide()
            self._window.addDockWidget(_AREAS[panel.place], dock)
            for signal in (dock.dockLocationChanged, dock.topLevelChanged, dock.visibilityChanged):
                signal.connect(self._dock_moved)

    @property
    def _key(self) -> str:
        return f"{self.page}-presented" if self.is_presenting else self.page

    def _keep(self) -> None:
        if self.page and self._window.isVisible():
            self._arrangements[self._key] = self._window.saveState(_VERSION)

    def _go_to(self, page: str, presenting: bool) -> None:
        if (page, presenting) != (self.page, self.is_presenting):
            self._keep()
            self.page, self.is_presenting = page, presenting
            self._stack.setCurrentWidget(self.panels[page].widget)
            self.restore()
            self.page_changed.emit()

    def restore(self) -> None:
        """Arranges the docks as this page last had them."""
        stored = self._arrangements.get(self._key) or preferences().value(f"arrangements/{self._key}")
        self._arrange()
        if isinstance(stored, QByteArray):
            self._window.restoreState(stored, _VERSION)
        self._show_titles()

    @property
    def _shows_a_class(self) -> bool:
        """The network on a projector, where the views take the full height beside it."""
        return self.is_presenting and self.page == "network"

    def _arrange(self) -> None:
        window = self._window
        window.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        groups = {place: [name for name in self.docks if self.panels[name].place == place] for place in _AREAS}
        if self._shows_a_class:
            groups["right"] = groups.pop("bottom right") + groups["right"]
        first: dict[str, QDockWidget] = {}
        for place, names in groups.items():
            for dock in (self.docks[name] for name in names):
                dock.setFloating(False)
                window.removeDockWidget(dock)
                window.addDockWidget(_AREAS[place], dock)
        for place, names in groups.items():
            for dock in (self.docks[name] for name in names):
                if first.setdefault(place, dock) is not dock:
                    window.tabifyDockWidget(first[place], dock)
        put_away = ("left",) if self._shows_a_class else ("left", "right") if self.is_presenting else ()
        for name, holder in (*self.docks.items(), *self._strips.items()):
            holder.setVisible(self.page in self.panels[name].pages and self.panels[name].place not in put_away)
        for dock in first.values():
            dock.raise_()
        self._share_room(first)
        self._show_titles()

    def _share_room(self, first: dict[str, QDockWidget]) -> None:
        window, em = self._window, self._window.fontMetrics().height()
        right, height = 20 * em, window.height() * 33 // 100
        if self._shows_a_class:
            right, height = window.width() * 38 // 100, window.height() * 30 // 100
        least = em * self._shows_a_class
        self._stack.setMinimumSize(20 * least, 10 * least)  # or else that of the largest page
        below = window.width() - (0 if first["right"].isHidden() else right)
        widths = {"left": 14 * em, "right": right, "bottom left": below * 38 // 100, "bottom right": below * 62 // 100}
        window.resizeDocks(list(first.values()), [widths[place] for place in first], Qt.Orientation.Horizontal)
        window.resizeDocks([first["bottom left"]], [height], Qt.Orientation.Vertical)

    def _dock_moved(self) -> None:
        self._titles_soon.start()

    def _show_titles(self) -> None:
        """A dock that has a tab is dragged by that, and needs no title as well."""
        for name, dock in self.docks.items():
            tabbed = not dock.isFloating() and any(
                not each.isHidden() for each in self._window.tabifiedDockWidgets(dock)
            )
            if tabbed != (dock.titleBarWidget() is not None):
                dock.setTitleBarWidget(self._no_titles[name] if tabbed else None)  # type: ignore[arg-type]
        self._clear_stray_tabs()

    def _clear_stray_tabs(self) -> None:
        """Qt can leave the tabs of docks that are all hidden lying over the page. It places them anew when needed."""
        shown = {dock.windowTitle() for dock in self.docks.values() if not dock.isHidden()}
        self._tab_bars = set(filter(isValid, self._tab_bars))
        for bar in self._tab_bars:
            if sum(bar.tabText(tab) in shown for tab in range(bar.count())) < 2:
                bar.move(-bar.width(), -bar.height())
