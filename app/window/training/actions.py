"""The commands that drive a run."""

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction, QCursor, QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from layerloom.widgets.theme import icon


class RunActions(QObject):
    """Icons and shortcuts, and which commands make sense when. What they do is up to whoever connects them."""

    def __init__(self, menu_parent: QWidget, parent: QObject) -> None:
        super().__init__(parent)
        self._pause_icon, self._resume_icon = icon("mdi6.pause"), icon("mdi6.play-pause")
        self.train = self._action("Train", "F5", "Train the network on its data")
        self.pause = self._action("Pause", "F6", "Pause the run, or let it go on")
        self.step = self._action("Step", "F7", "Train on one batch, then pause")
        self.stop = self._action("Stop", "Shift+F5", "End the run and keep its weights")
        self.train.setIcon(icon("mdi6.play", "success"))
        self.pause.setIcon(self._pause_icon)
        self.step.setIcon(icon("mdi6.step-forward"))
        self.stop.setIcon(icon("mdi6.stop"))
        self.start_menu = QMenu(menu_parent)
        self.carry_on = self.start_menu.addAction("&Continue from the trained weights")
        self.afresh = self.start_menu.addAction("Start &afresh, replacing them")

    def show_state(self, *, running: bool, paused: bool = False, steerable: bool = True) -> None:
        self.train.setEnabled(not running)
        self.pause.setEnabled(running and steerable)
        self.step.setEnabled(not running or (paused and steerable))
        self.stop.setEnabled(running)
        text = "Resume" if paused else "Pause"
        if text != self.pause.text():
            self.pause.setText(text)
            self.pause.setIcon(self._resume_icon if paused else self._pause_icon)

    def offer_starts(self) -> None:
        """Drops the choice down from the Train button. Enter takes the one that loses nothing."""
        buttons = [
            item for item in self.train.associatedObjects() if isinstance(item, QToolButton) and item.isVisible()
        ]
        self.start_menu.popup(buttons[0].mapToGlobal(QPoint(0, buttons[0].height())) if buttons else QCursor.pos())
        self.start_menu.setActiveAction(self.carry_on)

    def _action(self, text: str, keys: str, help_text: str) -> QAction:
        action = QAction(text, self)
        action.setShortcut(QKeySequence(keys))
        action.setToolTip(f"{help_text} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        return action
