"""The panes about one sample: what the network answers, and why."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from layerloom.core.arrays import Array, format_shape
from layerloom.core.formats.csv_rows import Rows
from layerloom.core.results.columns import column_effects, is_row, value_names
from layerloom.core.results.evidence import Evidence, Method, is_large, methods_for
from layerloom.core.results.network import Network, Question
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.results.bars import Bar, bars_that_fit, paint_named_bars
from layerloom.widgets.results.evidence_view import EvidenceView, paint_comparison
from layerloom.widgets.results.pane import Chooser, Pane
from layerloom.widgets.results.wording import amount, answer_text, confidence_text, truth_text
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import LiveLabel

_COARSE = 5  # cells a side


def answer_names(question: Question) -> list[str]:
    """The classes, or the predicted values. A large output has none."""
    size = question.objective.prediction.size
    values = [] if is_large(question) else value_names(question.subject, size)
    return list(question.classes or values)


class EvidencePane(Pane):
    def __init__(self) -> None:
        body = Column()
        super().__init__("Evidence", body)
        self.view = EvidenceView()
        self.method = Chooser("How the answer is explained", letters=12)
        self.explained = Chooser("The class or value to explain", letters=8)
        self.title = LiveLabel(bold=True)
        self.caption = LiveLabel(lines=2, colour="muted", small=True)
        self.add_control(self.method, 4)
        self.add_control(self.explained, 3)
        body.column.setSpacing(2)
        body.add(self.title)
        body.column.addWidget(self.view, 1)
        body.add(self.caption)

    def offer(self, network: Network, question: Question) -> None:
        def text(method: Method) -> str:
            name = network.analysis.graph.node(method.layer).name
            source = network.sources.get(method.layer)
            saliency = (
                f"Saliency of {'columns' if source and source.features else name}"
                if len(network.sources) > 1
                else "Saliency"
            )
            return {"grad-cam": f"Grad-CAM at {name}", "saliency": saliency}.get(method.kind, "Answer and truth")

        self.method.offer((text(method), method) for method in methods_for(network, question))
        named = [(f"for {name}", place) for place, name in enumerate(answer_names(question))]
        self.explained.offer([("for its answer", None), *named] if question.classes else named)
        self.explained.setVisible(self.explained.count() > 1)

    def show_evidence(self, evidence: Evidence, label: str) -> None:
        facts = (("truly", truth_text(evidence)), ("answered", answer_text(evidence)))
        said = ", ".join(f"{word} {text}" for word, text in facts if text)
        self.title.set_text(said[:1].upper() + said[1:] or label)
        self.caption.set_text(f"{label}. {_caption(evidence)}" if said else _caption(evidence))
        self.view.show_evidence(evidence)
        self.show_body()

    def numbers(self) -> Rows:
        evidence = self.view.evidence
        assert evidence
        if evidence.heat is None:
            return _long_form(
                {"answer": evidence.prediction, "truth": evidence.truth if is_large(evidence.question) else None}
            )
        if is_row(evidence.source):
            effects = column_effects(evidence.source, evidence.sample, evidence.heat)
            return [["column", "value", "effect"], *([each.column, each.cell, each.effect] for each in effects)]
        return _long_form({evidence.method.kind: evidence.heat})


def _caption(evidence: Evidence) -> str:
    if evidence.method.kind == "comparison":
        return "The network's whole answer, in the target's own units."
    if evidence.heat is None:
        return "There is nothing to explain."
    name = (
        "the mean output" if evidence.explained is None else f"“{answer_names(evidence.question)[evidence.explained]}”"
    )
    score = f"the score of {name}" if evidence.question.classes else name
    if evidence.method.kind == "grad-cam":
        if not evidence.heat.any():
            return f"On balance, no place in this layer raises {score}. Try another layer, or saliency."
        if max(evidence.grid) < _COARSE:
            return f"The regions that raise {score}, but only roughly: the map is {format_shape(evidence.grid)}."
        return f"The regions that raise {score}. Do they lie on what matters?"
    if is_row(evidence.source):
        return f"How {score} moves if a number rises (>), or by having this category (=)."
    return f"Where a small change would move {score} most, up or down."


def _long_form(arrays: dict[str, Array | None]) -> Iterator[list[object]]:
    """A row for each number, after its place along each axis."""
    given = {name: array for name, array in arrays.items() if array is not None}
    shape = next(iter(given.values())).shape
    axes = ["channel", "row", "column"][-len(shape) :] if len(shape) in (2, 3) else ["place"] * len(shape)
    yield [*axes, *given]
    for place in np.ndindex(shape):
        yield [*place, *(array[place] for array in given.values())]


class _AnswerView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.evidence: Evidence | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (evidence := self.evidence):
            return
        area, question, scores = QRectF(self.rect()), evidence.question, evidence.prediction.ravel()
        with QPainter(self) as painter:
            if is_large(question):
                paint_comparison(painter, area, evidence)
                return
            large, line = QFont(self.font()), self.fontMetrics().height()
            large.setPixelSize(line * (1 if not np.isfinite(scores).all() else 3 if len(scores) == 1 else 2))
            large.setBold(True)
            painter.setFont(large)
            painter.setPen(QColor(current_theme().text))
            head = QRectF(0, 0, area.width(), area.height() if len(scores) == 1 else 3 * line)
            text = painter.fontMetrics().elidedText(answer_text(evidence), Qt.TextElideMode.ElideMiddle, self.width())
            if question.classes or len(scores) == 1:
                painter.drawText(head, Qt.AlignmentFlag.AlignCenter, text)
                area.setTop(head.bottom())
            if len(scores) > 1 and np.isfinite(scores).all():
                painter.setFont(self.font())
                self._paint_bars(painter, area, question, scores)

    @staticmethod
    def _paint_bars(painter: QPainter, area: QRectF, question: Question, scores: Array) -> None:
        names, room = answer_names(question), bars_that_fit(painter, area)
        shown = (
            np.argsort(-scores, kind="stable")[:room] if question.classes and len(names) > room else range(len(names))
        )
        bars = [
            Bar(
                names[place],
                score := float(scores[place]),
                confidence_text(question, score) if question.classes else amount(score),
                "accent" if not question.classes or place == scores.argmax() else "wire",
            )
            for place in list(shown)[:room]
        ]
        high = 1.0 if question.gives_probabilities else max(float(scores.max()), 0)
        paint_named_bars(painter, area, bars, min(float(scores.min()), 0), high)


class AnswerPane(Pane):
    """For a sample that the user made up."""

    def __init__(self) -> None:
        self.view = view = _AnswerView()
        super().__init__("Answer", view)
        self._title = LiveLabel("The network's answer", bold=True)
        self.add_control(self._title, 1)

    def show_evidence(self, evidence: Evidence) -> None:
        self.view.evidence = evidence
        self.view.setAccessibleName(f"The answer: {answer_text(evidence)}")
        self._title.set_text(
            "The network's answer" if evidence.question.classes else f"Predicted {evidence.question.subject}"
        )
        self.view.update()
        self.show_body()

    def numbers(self) -> Rows:
        evidence = self.view.evidence
        assert evidence
        if not (names := answer_names(evidence.question)):
            return _long_form({"answer": evidence.prediction})
        return [["name", "answer"], *zip(names, evidence.prediction.ravel(), strict=True)]
