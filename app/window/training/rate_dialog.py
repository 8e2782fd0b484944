"""The learning-rate finder."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from layerloom.app.window.document import Document
from layerloom.app.window.training.engine_start import EngineStart
from layerloom.app.window.training.errands import Errands
from layerloom.app.window.training.start import Start
from layerloom.core.cluster.site import HERE, Site
from layerloom.core.training.rate_finder import RATES, RateSweep, sweep_rates
from layerloom.widgets.runs.axes import StillPlot
from layerloom.widgets.runs.ticks import even_ticks, log_ticks, round_up
from layerloom.widgets.text import plain_label
from layerloom.widgets.theme import current_theme, themes
from layerloom.widgets.views.pictures.captions import format_number


class RateDialog(QDialog):
    def __init__(self, document: Document, start: Start, engine: EngineStart, site: Site, parent: QWidget) -> None:
        super().__init__(parent)
        self._site = site if site.is_local else HERE
        self._document, self._start, self._engine = document, start, engine
        self.sweep = RateSweep(np.empty(0), np.empty(0))
        self._is_open, self._has_begun = True, False
        self._errands = Errands("Rate finder", self)
        self._timer = QTimer(self, interval=150)
        self.setWindowTitle("Find a learning rate")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        which = "as it is now" if start.continues else "with fresh weights"
        about = plain_label(
            f"A copy of the network, {which}, trains for a moment while the learning rate rises. A good rate is where "
            "the loss falls quickly, well before it blows up. Your weights are not touched.",
            "muted",
        )
        self.plot = StillPlot("Loss by learning rate")
        self.curve, self._mark = self.plot.add_curve(), self.plot.add_curve()
        self.verdict = plain_label("Starting the engine…")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.take = buttons.addButton("Use it", QDialogButtonBox.ButtonRole.AcceptRole)
        self.take.setProperty("role", "primary")
        self.take.setEnabled(False)
        column = QVBoxLayout(self)
        for widget in (about, self.plot, self.verdict, buttons):
            column.addWidget(widget, int(widget is self.plot))
        self.resize(560, 420)
        for signal, slot in (
            (buttons.accepted, self._use),
            (buttons.rejected, self.reject),
            (self._timer.timeout, self._draw),
            (self._errands.failed, self._fail),
            (engine.changed, self._begin),
            (themes().changed, self._restyle),
            (document.about_to_be_replaced, self.reject),
        ):
            signal.connect(slot)
        self._restyle()
        engine.start()
        self._begin()

    def done(self, result: int) -> None:
        if self._is_open:
            self._is_open = False
            self._timer.stop()
            self._errands.shutdown()
            themes().changed.disconnect(self._restyle)
            self.plot.close()
        super().done(result)

    def _begin(self) -> None:
        if self._engine.failure:
            self._fail(self._engine.failure)
        elif self._engine.is_ready and not self._has_begun:
            self._has_begun, start = True, self._start
            project = replace(start.project, training=start.project.training.replace(precision="float32"))
            self.verdict.setText(f"Trying rates on {self._site.title}…")
            sweep = partial(sweep_rates, project, start.data, start.weights, self._note, self._site.device)
            self._errands.run(sweep, self._finish)
            self._timer.start()

    def _note(self, sweep: RateSweep) -> bool:
        self.sweep = sweep
        return self._is_open

    def _restyle(self) -> None:
        theme = current_theme()
        self.plot.restyle()
        self.plot.setLabel("bottom", "learning rate", color=theme.muted)
        self.curve.setPen(theme.training, width=2)
        self._mark.setPen(theme.success, width=2, style=Qt.PenStyle.DashLine)
        self._draw()

    def _draw(self) -> None:
        sweep, across = self.sweep, (math.log10(RATES[0]), math.log10(RATES[-1]))
        top = round_up(1.3 * sweep.losses[:10].max(initial=0))
        self.curve.setData(np.log10(sweep.rates), np.minimum(sweep.losses, 2 * top))
        self.plot.set_frame(across, (0, top), (log_ticks(*across, most=8), even_ticks(0, top, format_number)))
        if self.take.isEnabled() and sweep.suggestion:
            self._mark.setData([math.log10(sweep.suggestion)] * 2, [0, top])

    def _finish(self, sweep: RateSweep) -> None:
        self._timer.stop()
        self.sweep, rate = sweep, sweep.suggestion
        if rate is None:
            self.verdict.setText(
                "No rate made a clear difference. Try a larger batch, or check the data and the network."
            )
        else:
            now, text = self._document.project.training.learning_rate, np.format_float_positional(rate, trim="-")
            self.verdict.setText(f"Try {text}, a tenth of the rate after which the loss rises. It is {now:g} now.")
            self.take.setText(f"Use {text}")
            self.take.setEnabled(True)
            self.take.setDefault(True)
        self._draw()

    def _fail(self, reason: str) -> None:
        self._timer.stop()
        self.verdict.setText(reason)

    def _use(self) -> None:
        project = self._document.project
        training = project.training.replace(learning_rate=self.sweep.suggestion)
        self._document.edit(replace(project, training=training), "change the learning rate")
        self.accept()
