"""Shows a check of the gradients as it goes."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QPushButton, QVBoxLayout, QWidget

from layerloom.app.window.checks.gradient_run import GradientRun
from layerloom.app.window.training.engine_start import EngineStart
from layerloom.app.window.training.wording import explain
from layerloom.core.training.gradient_check import TOLERANCE, WeightCheck
from layerloom.core.wording import counted
from layerloom.widgets.result_table import ResultTable
from layerloom.widgets.text import plain_label
from layerloom.widgets.views.pictures.captions import format_number

POLL_MS = 50
_ABOUT = (
    "Each trainable weight is nudged, in float64 and on random samples, to see whether the loss changes as its "
    f"gradient says. It passes with a relative error of up to {TOLERANCE:g}. The project's weights are left alone."
)


class GradientDialog(QDialog):
    """Waits for `engine`, then starts `run`. Its button cancels, which leaves the results so far, and then closes."""

    def __init__(self, run: GradientRun, engine: EngineStart, parent: QWidget) -> None:
        super().__init__(parent)
        self.run, self._engine = run, engine
        self._failures = 0
        self.setWindowTitle("Check gradients")
        self.status = plain_label(role="heading")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(6)
        self.table = ResultTable(["Layer", "Weight", "Error", "Gradient norm (L1)", "Verdict"], numeric=(2, 3))
        self.button = QPushButton("Cancel")
        column = QVBoxLayout(self)
        for widget in (self.status, self.bar, plain_label(_ABOUT, "muted"), self.table):
            column.addWidget(widget)
        column.addWidget(self.button, alignment=Qt.AlignmentFlag.AlignRight)
        self.resize(700, 480)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._look_in)
        self.button.clicked.connect(self._press)
        self.finished.connect(self._cancel)
        engine.start()
        self._timer.start()
        self._look_in()

    @property
    def is_working(self) -> bool:
        return self._timer.isActive()

    def _press(self) -> None:
        (self._cancel if self.is_working else self.accept)()

    def _cancel(self) -> None:
        if self.is_working:
            self.run.cancel()
            self._engine.release()
            self._end(f"Cancelled after {self.table.topLevelItemCount():,} of {counted(self.run.total, 'weight')}.")

    def _look_in(self) -> None:
        run, engine = self.run, self._engine
        if engine.failure:
            self._end(engine.failure)
        elif not engine.is_ready:
            compiling = "Compiling the float64 engine for this computer, once only…"
            self._show(compiling if engine.is_compiling else "Starting the float64 engine…", engine.share_done)
        else:
            if run.thread.ident is None:
                run.thread.start()
            ended = not run.thread.is_alive()  # read first, so that no result comes after it
            for result in run.results[self.table.topLevelItemCount() :]:
                self._add(result)
            self._show(f"Checked {len(run.results):,} of {counted(run.total, 'weight')}…", len(run.results) / run.total)
            if ended:
                self._end(explain(run.error) if run.error else self._verdict())

    def _add(self, result: WeightCheck) -> None:
        verdict = "wrong" if not result.passed else "right" if result.norm else "right, but zero: it can't learn"
        cells = [result.layer, result.weight, f"{result.error:.1e}", format_number(result.norm), verdict]
        self.table.add(cells, good=result.passed)
        self._failures += not result.passed

    def _verdict(self) -> str:
        if self._failures:
            return f"The gradient is wrong for {self._failures:,} of {counted(self.run.total, 'weight')}."
        return f"Every gradient is right ({counted(self.run.total, 'weight')})."

    def _show(self, text: str, share: float) -> None:
        self.status.setText(text)
        self.bar.setValue(round(100 * share))

    def _end(self, text: str) -> None:
        self._timer.stop()
        self.status.setText(text)
        self.bar.hide()
        self.button.setText("Close")
