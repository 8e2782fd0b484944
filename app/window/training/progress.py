"""The toolbar's account of the run: where it happens, and how far it is."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QSizePolicy, QVBoxLayout, QWidget

from layerloom.app.window.training.pace import Pace
from layerloom.app.window.training.run import Worker
from layerloom.app.window.training.wording import duration
from layerloom.widgets.cluster.button import SiteButton
from layerloom.widgets.views.labels import LiveLabel

BAR_STEPS = 1000


class RunProgress(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.label = LiveLabel()
        self.bar = QProgressBar()
        self.bar.setRange(0, BAR_STEPS)
        self.bar.setTextVisible(False)
        self.bar.setFixedHeight(6)
        self.bar.setAccessibleName("Progress")
        self.site_button = SiteButton()
        row, column = QHBoxLayout(self), QVBoxLayout()
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(self.site_button)
        row.addLayout(column, 1)
        column.setContentsMargins(10, 0, 10, 0)
        column.setSpacing(2)
        column.addStretch()
        column.addWidget(self.label)
        column.addWidget(self.bar)
        column.addStretch()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.show_text("")

    def sizeHint(self) -> QSize:
        return QSize(200, super().sizeHint().height())

    def show_text(self, text: str, share: float | None = None, *shorter: str) -> None:
        self.label.set_text(text, *shorter)
        self.bar.setVisible(share is not None)
        self.bar.setValue(round((share or 0) * BAR_STEPS))

    def show_refusal(self, layer: str) -> None:
        self.label.set_text(
            f"Can't train until the problem at “{layer}” is mended.", "Can't train yet.", colour="error"
        )
        self.bar.hide()

    def show_outcome(self, text: str, score: str) -> None:
        """The `score`, if there is one, comes last in `text`, where a narrow toolbar would cut it off."""
        shorter = (each[0].upper() + each[1:] for each in (score, score.removeprefix("validation ")) if each)
        self.label.set_text(text, *(shorter if score else [text.partition(". ")[0]]))
        self.bar.hide()

    def show_compiling(self, share: float, precision: str, *, run_waits: bool) -> None:
        then = "Training starts in a moment." if run_waits else "You can go on working."
        engine = "engine" if precision == "float32" else f"{precision} engine"
        self.show_text(f"Compiling the {engine} for this computer, once only. {then}", share)

    def show_run(self, run: Worker, pace: Pace) -> None:
        if run.compiled is not None:
            self.show_text("Compiling for the graphics card, once only…", run.compiled)
            return
        if not run.total_steps:
            verb = "Connecting to" if run.site.cluster else "Starting"
            self.show_text("Starting…" if run.site.is_local else f"{verb} {run.site.title}…", 0)
            return
        epoch = max(0, pace.step - 1) // run.steps_per_epoch + 1
        parts = [f"Epoch {epoch:,} of {run.total_steps // run.steps_per_epoch:,}"]
        speed, left = pace.samples_per_second, pace.seconds_left(run.total_steps)
        if run.is_stopping:
            parts.append("stopping…")
        elif run.is_paused:
            paused = f"paused after step {pace.step:,}"
            whole = f"{paused} of {run.total_steps:,}"
            parts.append(whole if self._fits([*parts, whole]) else paused)
        elif run.is_held_up:
            parts.append("waiting for workers…")
        elif run.is_slow:
            parts.append("in slow motion")
        elif speed and left is not None:
            number = f"{speed:.3g}" if speed < 999 else f"{round(speed, -2):,.0f}"
            pace_text, time_left = f"{number} samples/s", f"{duration(left)} left"
            rate = f"rate {pace.rate or 0:.3g}"
            choices = [pace_text, time_left, rate], [pace_text, time_left], [f"{number}/s", time_left]
            parts += next((more for more in choices if self._fits(parts + more)), [time_left])
        self.show_text(" · ".join(parts), pace.step / run.total_steps, parts[0])

    def _fits(self, parts: list[str]) -> bool:
        return self.fontMetrics().horizontalAdvance(" · ".join(parts)) <= self.label.width()
