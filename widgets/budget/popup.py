"""Where the budget is set, with the layers that cost most."""

from dataclasses import replace

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QRadioButton,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from layerloom.core.project import Budget
from layerloom.widgets.budget.reading import KIB, Reading, exceeds, memory_size
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import icon

_MOST_ROWS = 30
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LAYER = Qt.ItemDataRole.UserRole


class BudgetPopup(QFrame):
    budget_wanted = Signal(object)
    layer_wanted = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setProperty("role", "popup")
        self.setAccessibleName("RAM and flash budget")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)  # or a click on the button would open it again
        self._reading, self._budget, self._by_flash = Reading(), Budget(), False
        self.floats, self.int8 = QRadioButton("&Floats"), QRadioButton("&Int8, up to four times smaller")
        self.ram, self.flash = _limit_box("RAM budget"), _limit_box("Flash budget")
        self.needs = plain_label(), plain_label()
        self.verdict, self.remark = plain_label(role="error"), plain_label(role="muted")
        self.layers = QTreeWidget()
        self._make_table()
        self._lay_out()
        self.int8.toggled.connect(self._choose_form)
        self.ram.valueChanged.connect(self._set_ram)
        self.flash.valueChanged.connect(self._set_flash)

    def open_above(self, anchor: QWidget) -> None:
        em = self.fontMetrics().height()
        self.resize(31 * em, 29 * em)
        corner = anchor.mapToGlobal(QPoint(anchor.width() - self.width(), -self.height() - 4))
        room = anchor.screen().availableGeometry()
        self.move(max(corner.x(), room.left()), max(corner.y(), room.top()))
        self._sort_by_fault(self._budget, otherwise=self._by_flash)
        self._fill_table()
        self.show()
        self.ram.setFocus()
        self.ram.selectAll()

    def show_reading(self, reading: Reading, budget: Budget) -> None:
        old, self._reading, self._budget = self._budget, reading, budget
        with QSignalBlocker(self.int8):
            (self.int8 if budget.int8 else self.floats).setChecked(True)
        for box, limit, was in ((self.ram, budget.ram, old.ram), (self.flash, budget.flash, old.flash)):
            if limit != was:  # New figures must not disturb what is being typed.
                with QSignalBlocker(box):
                    box.setValue(-(-(limit or 0) // KIB))
        sizes, faults = reading.footprint, [reading.why_not] * reading.refused
        for label, name, needed, limit in zip(
            self.needs,
            ("RAM", "flash"),
            (sizes.ram, sizes.flash) if sizes else (None, None),
            (budget.ram, budget.flash),
            strict=True,
        ):
            share = f" ({needed / limit:.0%})" if needed is not None and limit else ""
            label.setText("" if needed is None else f"needs {needed:,} bytes{share}")
            if needed and limit and exceeds(needed, limit):
                faults.append(f"It is {memory_size(needed - limit)} over the {name} budget.")
        if faults and sizes:
            faults.append("Shrink the layers below." if reading.int8 else "Try int8, or shrink the layers below.")
        self.verdict.setText(" ".join(faults))
        self.verdict.setVisible(bool(faults))
        self.remark.setText(self._remark())
        self._fill_table()

    def hideEvent(self, event: QHideEvent) -> None:
        self.ram.interpretText()
        self.flash.interpretText()

    def _make_table(self) -> None:
        table, header = self.layers, self.layers.header()
        table.setAccessibleName("The layers that cost most")
        table.setHeaderLabels(["Layer", "RAM in use", "Flash"])
        for place in (1, 2):
            table.headerItem().setTextAlignment(place, _RIGHT)
        table.setRootIsDecorated(False)
        table.setProperty("role", "results")
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setSectionsClickable(True)
        header.setToolTip("Click a heading to put the costliest first.")
        header.sectionClicked.connect(self._sort)
        table.itemClicked.connect(self._go_to)
        table.itemActivated.connect(self._go_to)

    def _lay_out(self) -> None:
        forms, limits = QHBoxLayout(), QGridLayout()
        forms.addWidget(self.floats)
        forms.addWidget(self.int8, 1)
        for row, (name, box) in enumerate((("&RAM budget", self.ram), ("F&lash budget", self.flash))):
            label = QLabel(name)
            label.setBuddy(box)
            for place, widget in enumerate((label, box, self.needs[row])):
                limits.addWidget(widget, row, place)
        limits.setColumnStretch(2, 1)
        column = QVBoxLayout(self)
        column.addWidget(plain_label("As C, on a microcontroller", "heading"))
        column.addLayout(forms)
        column.addLayout(limits)
        column.addWidget(self.verdict)
        column.addWidget(self.layers, 1)
        column.addWidget(self.remark)

    def _remark(self) -> str:
        if not (sizes := self._reading.footprint):
            return "" if self._reading.refused else self._reading.why_not
        arrays = memory_size(sizes.input_bytes + sizes.output_bytes)
        return (
            "RAM is one buffer that the layers share, so the largest decides. Flash is the weights and tables. "
            f"Allow also for a few KiB of code, and {arrays} for your own input and output as floats."
        )

    def _fill_table(self) -> None:
        sizes, by_flash = self._reading.footprint, self._by_flash
        costs = sorted(sizes.layers if sizes else (), key=lambda cost: -(cost.flash if by_flash else cost.ram))
        self.layers.clear()
        self.layers.headerItem().setText(1, "RAM in use" + " ▾" * (not by_flash))
        self.layers.headerItem().setText(2, "Flash" + " ▾" * by_flash)
        for cost in costs[:_MOST_ROWS]:
            figures = [memory_size(number) if number else "" for number in (cost.ram, cost.flash)]
            item = QTreeWidgetItem(self.layers, [" ".join(cost.name.split()), *figures])
            item.setData(0, _LAYER, cost.layer)
            item.setToolTip(0, plain_tip(cost.name, "Click to go to it."))
            for place, number, limit in ((1, cost.ram, self._budget.ram), (2, cost.flash, self._budget.flash)):
                item.setTextAlignment(place, _RIGHT)
                if exceeds(number, limit):
                    item.setIcon(place, icon("mdi6.alert-circle", "error"))

    def _sort(self, column: int) -> None:
        if column:
            self._by_flash = column == 2
            self._fill_table()

    def _go_to(self, item: QTreeWidgetItem) -> None:
        layer = item.data(0, _LAYER)
        self.hide()
        self.layer_wanted.emit(layer)

    def _choose_form(self, int8: bool) -> None:
        self.budget_wanted.emit(replace(self._budget, int8=int8))

    def _set_ram(self, kib: int) -> None:
        self._want(self.ram, replace(self._budget, ram=kib * KIB or None))

    def _set_flash(self, kib: int) -> None:
        self._want(self.flash, replace(self._budget, flash=kib * KIB or None))

    def _want(self, box: QSpinBox, budget: Budget) -> None:
        # A box that is left for a click on a layer must not move the rows under the pointer.
        if box.hasFocus():
            self._sort_by_fault(budget, otherwise=box is self.flash)
        self.budget_wanted.emit(budget)

    def _sort_by_fault(self, budget: Budget, otherwise: bool) -> None:
        sizes = self._reading.footprint
        ram, flash = (exceeds(sizes.ram, budget.ram), exceeds(sizes.flash, budget.flash)) if sizes else (False, False)
        self._by_flash = otherwise if ram == flash else flash


def _limit_box(name: str) -> QSpinBox:
    box = QSpinBox(maximum=KIB**2, singleStep=16, suffix=" KiB")
    box.setSpecialValueText("no limit")
    box.setKeyboardTracking(False)
    box.setAccessibleName(name)
    box.setToolTip("What is left for the network on your chip, in units of 1,024 bytes. 0 is no limit.")
    return box
