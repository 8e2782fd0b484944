"""The small buttons of the panels."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton

from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import icon


def tool_button(
    text: str, tip: str, picture: str = "", *, bare: bool = False, checkable: bool = False, colour: str = "text"
) -> QToolButton:
    """`picture` is a name in mdi6. A `bare` button shows only that."""
    button = QToolButton()
    button.setText(text)
    button.setAccessibleName(text)
    button.setToolTip(plain_tip(tip))
    button.setCheckable(checkable)
    if picture:
        button.setIcon(icon(f"mdi6.{picture}", colour))
        styles = Qt.ToolButtonStyle
        button.setToolButtonStyle(styles.ToolButtonIconOnly if bare else styles.ToolButtonTextBesideIcon)
    return button


def quiet_button(tip: str, picture: str) -> QToolButton:
    """Only a muted picture, for beside what matters more."""
    return tool_button(tip, tip, picture, bare=True, colour="muted")
