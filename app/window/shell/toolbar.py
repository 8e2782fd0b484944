"""The row of buttons at the top of the window."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QLineEdit, QSizePolicy, QToolBar, QToolButton, QWidget


def make_toolbar(
    actions: Mapping[str, QAction], pages: Sequence[QAction], run: Sequence[QAction], progress: QWidget
) -> QToolBar:
    toolbar = QToolBar("Toolbar", movable=False)
    toolbar.setObjectName("toolbar")
    toolbar.setIconSize(QSize(18, 18))
    for group in ([actions[name] for name in ("new", "open", "save", "undo", "redo")], pages, run):
        toolbar.addActions(list(group))
        toolbar.addSeparator()
    progress.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    toolbar.addWidget(progress)
    toolbar.addSeparator()
    actions["export"].setIconText("Export")
    toolbar.addAction(actions["export"])
    for action in toolbar.actions():
        if isinstance(button := toolbar.widgetForAction(action), QToolButton):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # keeps Space for panning
            button.pressed.connect(enter_typing)
            if action in (*pages[1:], *run, actions["export"]):
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return toolbar


def enter_typing() -> None:
    """Enters a setting that is still being typed."""
    if isinstance(field := QApplication.focusWidget(), QLineEdit):
        field.clearFocus()
