"""The budget's place in the status bar."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton

from layerloom.core.project import Budget
from layerloom.widgets.budget.reading import Reading, against, exceeds
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import current_theme, icon, themes

_ABOUT = "The RAM and flash that the network takes as C, for a microcontroller."
_INVITATION = "Click to set a budget, and to see which layers cost most."


class BudgetButton(QToolButton):
    """`over` says whether it is red: a limit is passed, or the network can't be had in the budget's form at all."""

    def __init__(self) -> None:
        super().__init__()
        self.over = False
        self.setAccessibleName("RAM and flash budget")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setIcon(icon("mdi6.chip"))
        themes().changed.connect(self._recolour)

    def show_reading(self, reading: Reading, budget: Budget) -> None:
        kind = "int8 " * reading.int8
        if sizes := reading.footprint:
            over = exceeds(sizes.ram, budget.ram) or exceeds(sizes.flash, budget.flash)
            text = f"{kind}RAM {against(sizes.ram, budget.ram)}  ·  flash {against(sizes.flash, budget.flash)}"
            detail = f"{sizes.ram:,} bytes of RAM and {sizes.flash:,} of flash{': over the budget' * over}."
        else:
            over = reading.refused and bool(budget.ram or budget.flash)
            text, detail = f"No {kind or 'C '}form" if reading.refused else "RAM and flash", reading.why_not
        self.setText(text)
        self.setToolTip(plain_tip(_ABOUT, detail, _INVITATION))
        self.setAccessibleDescription(detail)
        if over != self.over:
            self.over = over
            self.setIcon(icon("mdi6.alert-circle", "error") if over else icon("mdi6.chip"))
            self._recolour()

    def _recolour(self) -> None:
        theme = current_theme()
        red = f"color: {theme.error}; background: {theme.error_fill}; border-color: {theme.error};"
        self.setStyleSheet(f"QToolButton {{ {red} }}" if self.over else "")
