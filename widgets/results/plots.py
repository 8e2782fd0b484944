"""The panes that plot samples: predictions against the truth, and a layer's outputs on a plane."""

from collections.abc import Hashable
from itertools import chain

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from layerloom.core.arrays import Array
from layerloom.core.formats.csv_rows import Rows
from layerloom.core.results.classes import ClassResults
from layerloom.core.results.numbers import NumberResults
from layerloom.core.results.projection import Projection
from layerloom.core.wording import counted
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.results.judged import Judged
from layerloom.widgets.results.pane import Chooser, Pane
from layerloom.widgets.results.scatter import Points, Scatter
from layerloom.widgets.views.labels import LiveLabel

MOST_POINTS = 4000


class ErrorsPane(Pane):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Predicted against true", QWidget())
        self.plots = Scatter("Predicted against true"), Scatter("Residuals")
        self.value = Chooser("Which predicted value to look at")
        self._hint = LiveLabel(colour="muted")
        self.add_control(self._hint, 1)
        self.add_control(self.value)
        self.value.hide()
        row = QHBoxLayout(self.body)
        row.setContentsMargins(0, 0, 0, 0)
        for plot in self.plots:
            row.addWidget(plot)
            plot.picked.connect(self.picked)

    def show_results(self, judged: Judged, results: NumberResults) -> None:
        samples, truth, predicted = results.pairs(judged.value)
        kept = np.flatnonzero(np.isfinite(truth) & np.isfinite(predicted))
        if len(kept) > MOST_POINTS:
            kept = np.random.default_rng(0).choice(kept, MOST_POINTS, replace=False)
        some = "" if results.by_value and len(kept) == len(samples) else f" {len(kept):,} values, drawn at random."
        self._hint.set_text(f"A perfect network's points lie on the dashed lines.{some}")
        samples, truth, predicted, name = samples[kept], truth[kept], predicted[kept], judged.value_name
        titles = f"True {name}", f"Predicted {name}", "Residual (predicted − true)"
        self.plots[0].show_points(Points(judged, samples, np.stack([truth, predicted], 1), titles[:2], "diagonal"))
        self.plots[1].show_points(
            Points(judged, samples, np.stack([predicted, predicted - truth], 1), titles[1:], "zero")
        )
        self.show_body()

    def numbers(self) -> Rows:
        points = self.plots[0].points
        assert points
        assert isinstance(points.judged, Judged)
        judged, results = points.judged, points.judged.results
        assert isinstance(results, NumberResults)
        pairs = zip(*(each.tolist() for each in results.pairs(judged.value)), strict=True)
        rows = ([judged.name(sample), truth, answer, answer - truth] for sample, truth, answer in pairs)
        return chain([["sample", "true", "predicted", "residual"]], rows)


class ProjectionPane(Pane):
    def __init__(self) -> None:
        body = Column()
        super().__init__("Projection", body)
        self.plot = Scatter("Projection of a layer's outputs")
        self.layer = Chooser("The layer whose outputs are projected", letters=14)
        self.shade = Chooser("What the colours and shapes show", letters=14)
        self._caption = LiveLabel(colour="muted", small=True)
        self._shown: tuple[Judged, Projection] | None = None
        self.add_control(self.layer, 1)
        self.add_control(self.shade, 1)
        body.column.setSpacing(2)
        body.column.addWidget(self.plot, 1)
        body.add(self._caption)
        self.shade.chosen.connect(self._draw)

    def show_projection(self, judged: Judged, projection: Projection) -> None:
        self._shown = judged, projection
        self.shade.offer(self._shadings(judged))
        self._draw()

    def show_notice(self, text: str) -> None:
        self._shown = None
        super().show_notice(text)

    def numbers(self) -> Rows:
        assert self._shown
        judged, projection = self._shown
        placed = zip(projection.samples.tolist(), projection.points.tolist(), strict=True)
        header = ["sample", "component 1", "component 2", *(heading.lower() for heading in judged.headings)]
        return [header, *([judged.name(sample), *place, *judged.figures(sample)] for sample, place in placed)]

    def _draw(self) -> None:
        if not self._shown:
            return
        judged, projection = self._shown
        if not len(projection.samples):
            self.show_notice("This layer's outputs are NaN or infinite. Train again with a lower learning rate.")
            return
        shades, names = self._shades(judged, self.shade.value)
        first, second = (f"Component {n} ({share:.0%} of the variance)" for n, share in enumerate(projection.shares, 1))
        samples, total = projection.samples, len(judged.split)
        self.plot.show_points(Points(judged, samples, projection.points, (first, second), None, shades[samples], names))
        some = counted(total, "sample") if len(samples) == total else f"{len(samples):,} of {total:,} samples"
        meaning = "Near points look alike to this layer." if any(projection.shares) else "Every sample gives the same."
        self._caption.set_text(f"{some}, {counted(projection.dimensions, 'value')} each, by PCA. {meaning}")
        self.show_body()

    @staticmethod
    def _shadings(judged: Judged) -> list[tuple[str, Hashable]]:
        results, schema = judged.results, judged.network.schema
        if isinstance(results, ClassResults):
            return [("By true class", "truth"), ("By answer", "answer"), ("Right or wrong", "error")]
        choices: list[tuple[str, Hashable]] = []
        if results.by_value:
            choices += [("By true value", "truth"), ("By prediction", "answer")]
        if schema.classes and schema.targets[0].name in judged.split.targets:
            choices.append(("By class", "class"))
        return [*choices, ("By size of error", "error")]

    @staticmethod
    def _shades(judged: Judged, shading: str) -> tuple[Array, tuple[str, ...]]:
        results, schema = judged.results, judged.network.schema
        if isinstance(results, ClassResults):
            if shading == "error":
                return (results.truth != results.answers).astype(int), ("right", "wrong")
            if shading == "answer" and results.unanswered:
                return results.answers % (len(results.classes) + 1), (*results.classes, "no answer")
            return results.truth if shading == "truth" else results.answers, results.classes
        if shading == "class":
            return judged.split.targets[schema.targets[0].name][judged.split.rows], schema.classes or ()
        if shading == "error":
            return np.abs(results.misses(judged.value)), ()
        return (results.truth if shading == "truth" else results.predicted)[:, judged.value], ()
