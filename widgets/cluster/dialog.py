"""Choosing workers or a cluster, testing the connection, and watching the workers."""

from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication, QEvent, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLabel,
    QLineEdit,
    QRadioButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from layerloom.core.cluster.site import MOST_LOCAL_STEPS, MOST_WORKERS, TRUST_WARNING, Site, checked_address
from layerloom.core.cluster.status import WorkerStatus
from layerloom.core.engine.devices import CUDA_NOTE
from layerloom.core.errors import SettingError
from layerloom.core.extras import lack_of
from layerloom.widgets.cluster.table import WorkerTable
from layerloom.widgets.text import plain_label

_USUAL_LOCAL_STEPS = 10
_MODES = {
    "After every step": "The result is that of one computer. It pays for large networks on a fast link.",
    "After some steps alone": "Less talk, for small networks and slow links. The result differs a little.",
}
_LOCAL = "Threads already use every core here, so workers help mainly with several graphics cards, or as a rehearsal."
_NEXT = "Test the connection to list the workers. Their speeds show here during a run."


class WorkersDialog(QDialog):
    """`edited` says that what was tested is no longer what the fields hold."""

    test_wanted = Signal(Site)
    chosen = Signal(Site)
    edited = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Train on several workers")
        self.here, self.there = QRadioButton("Start &workers on this computer"), QRadioButton("&Join the cluster at")
        self.count = QSpinBox(minimum=1, maximum=MOST_WORKERS, value=2)
        self.address = QLineEdit(placeholderText="tcp://lab-server:8786")
        self.mode, self.steps = QComboBox(), QSpinBox(minimum=2, maximum=MOST_LOCAL_STEPS, value=_USUAL_LOCAL_STEPS)
        self.mode.addItems(list(_MODES))
        self.steps.setSuffix(" steps")
        self.cards = QCheckBox("Each worker uses its own &graphics card")
        self.card_note = plain_label(CUDA_NOTE, "muted")
        self.local_note, self.warning = plain_label(_LOCAL, "muted"), plain_label(TRUST_WARNING, "advice")
        self.mode_note, self.verdict, self.table = plain_label("", "muted"), plain_label(), WorkerTable()
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.test = self.buttons.addButton("&Test the connection", QDialogButtonBox.ButtonRole.ResetRole)
        self.use = self.buttons.addButton("&Use these workers", QDialogButtonBox.ButtonRole.AcceptRole)
        self.use.setProperty("role", "primary")
        self.test.setAutoDefault(False)
        self._lay_out()
        self.use.setDefault(True)
        for signal in (
            self.here.toggled,
            self.count.valueChanged,
            self.address.textChanged,
            self.cards.toggled,
        ):
            signal.connect(self._edited)
        self.mode.currentIndexChanged.connect(self._show_mode)
        self.test.clicked.connect(self._test)
        self.buttons.accepted.connect(self._use)
        self.buttons.rejected.connect(self.reject)
        self._show_mode()

    def fill(self, site: Site) -> None:
        """The fields of the other kind of place keep what they hold."""
        if site.cluster:
            self.address.setText(site.cluster)
        elif site.workers:
            self.count.setValue(site.workers)
        self.cards.setChecked(site.device == "cuda")
        self.mode.setCurrentIndex(site.merge_every > 1)
        if site.merge_every > 1:
            self.steps.setValue(site.merge_every)

    def offer(self, *, cluster: bool) -> None:
        (self.there if cluster else self.here).setChecked(True)
        self._edited()
        self.show()
        self.raise_()
        self.activateWindow()
        (self.address if cluster else self.count).setFocus()

    def site(self) -> Site:
        """Raises `SettingError` if the fields make none."""
        here = self.here.isChecked()
        if not (here or self.address.text().strip()):
            raise SettingError("Type the address that “dask scheduler” printed, such as tcp://lab-server:8786.")
        return Site(
            "cuda" if self.cards.isChecked() else "cpu",
            self.count.value() if here else 0,
            "" if here else checked_address(self.address.text()),
            self.steps.value() if self.mode.currentIndex() else 1,
        )

    def report(self, text: str, workers: Sequence[WorkerStatus] = (), role: str = "") -> None:
        self.verdict.setText(text)
        if role != self.verdict.property("role"):
            self.verdict.setProperty("role", role)
            self.verdict.style().polish(self.verdict)
            QCoreApplication.sendEvent(self.verdict, QEvent(QEvent.Type.StyleChange))  # for the role's padding
        self.table.show_workers(workers)

    def _lay_out(self) -> None:
        names = {
            self.count: "Workers to start",
            self.address: "Scheduler's address",
            self.steps: "Steps between merges",
        }
        for field, name in names.items():
            field.setAccessibleName(name)
        merge = QLabel("&Merge their results")
        merge.setBuddy(self.mode)
        self.mode.setAccessibleName("Merge their results")
        grid = QGridLayout()
        grid.setColumnStretch(1, 1)
        grid.addWidget(self.here, 0, 0)
        grid.addWidget(self.count, 0, 1, Qt.AlignmentFlag.AlignLeft)
        grid.addWidget(self.there, 1, 0)
        grid.addWidget(self.address, 1, 1, 1, 2)
        for row, whole in (
            (2, self.local_note),
            (3, self.warning),
            (6, self.mode_note),
            (7, self.cards),
            (8, self.card_note),
        ):
            grid.addWidget(whole, row, 0, 1, 3)
        grid.setRowMinimumHeight(4, 4)
        for column, widget in enumerate((merge, self.mode, self.steps)):
            grid.addWidget(widget, 5, column)
        page = QVBoxLayout(self)
        page.addLayout(grid)
        for part in (self.table, self.verdict, self.buttons):
            page.addWidget(part, int(part is self.table))
        self.resize(600, 440)

    def _edited(self) -> None:
        here, lack = self.here.isChecked(), lack_of("cluster")
        self.count.setEnabled(here)
        self.address.setEnabled(not here)
        self.local_note.setVisible(here)
        self.warning.setVisible(not here)
        self.card_note.setVisible(self.cards.isChecked() and bool(CUDA_NOTE))
        self.test.setEnabled(not lack)
        self.use.setEnabled(not lack)
        self.report(lack or _NEXT, role="error" if lack else "muted")
        self.edited.emit()

    def _show_mode(self) -> None:
        self.steps.setVisible(bool(self.mode.currentIndex()))
        self.mode_note.setText(_MODES[self.mode.currentText()])

    def _checked_site(self) -> Site | None:
        try:
            return self.site()
        except SettingError as error:
            self.report(str(error), role="error")
            self.address.setFocus()
            return None

    def _test(self) -> None:
        if site := self._checked_site():
            self.test_wanted.emit(site)

    def _use(self) -> None:
        if site := self._checked_site():
            self.chosen.emit(site)
            self.accept()
