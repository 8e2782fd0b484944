"""A split's results, and what is shown of each of its samples."""

from dataclasses import dataclass

from PySide6.QtGui import QImage

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import InputSchema
from layerloom.core.results.classes import ClassResults
from layerloom.core.results.columns import cells_of, is_row, value_name
from layerloom.core.results.judging import Judgement
from layerloom.core.results.network import Network, Question
from layerloom.widgets.results.sample_pictures import small_picture
from layerloom.widgets.results.wording import amount, class_name, confidence_text, sample_label

_MOST_CELLS = 12


@dataclass(frozen=True, eq=False)
class Judged:
    """`value` is the one of several predicted numbers that is being looked at."""

    network: Network
    question: Question
    split: Split
    results: Judgement
    value: int = 0

    @property
    def source(self) -> InputSchema:
        return self.network.schema.inputs[0]

    @property
    def value_name(self) -> str:
        values = () if isinstance(self.results, ClassResults) else self.results.by_value
        return value_name(self.question.subject, self.value, len(values) or 1)

    @property
    def headings(self) -> tuple[str, ...]:
        """Of `figures` and `texts`."""
        if isinstance(self.results, ClassResults):
            return "Truth", "Answer", "Confidence" if self.question.gives_probabilities else "Score"
        return ("Truth", "Answer", "Error") if self.results.by_value else ("RMSE",)

    def figures(self, index: int) -> tuple[str | float, ...]:
        results = self.results
        if isinstance(results, ClassResults):
            names = (class_name(results.classes, each[index]) for each in (results.truth, results.answers))
            return *names, float(results.confidence[index])
        if not results.by_value:
            return (float(results.sample_rmse[index]),)
        truth, answer = (float(each[index, self.value]) for each in (results.truth, results.predicted))
        return truth, answer, answer - truth

    def texts(self, index: int) -> list[str]:
        def text(figure: float) -> str:
            return confidence_text(self.question, figure) if self.question.classes else amount(figure)

        return [each if isinstance(each, str) else text(each) for each in self.figures(index)]

    def name(self, index: int) -> str:
        """In full, as a CSV file gives it."""
        return self.split.origins.name(int(self.split.rows[index]))

    def cells(self, index: int) -> list[str]:
        """The first few of a table's row."""
        part = next((part for part in self.network.schema.inputs if is_row(part)), None)
        cells = cells_of(part, self._raw(part, index)) if part else {}
        return [f"{column}: {cell}" for column, cell in cells.items()][:_MOST_CELLS]

    def lines(self, index: int) -> list[str]:
        figures = [f"{heading}: {text}" for heading, text in zip(self.headings, self.texts(index), strict=True)]
        return [sample_label(self.split, index), *figures, *self.cells(index)]

    def thumbnail(self, index: int, side: int) -> QImage | None:
        return None if is_row(self.source) else small_picture(self.source, self._raw(self.source, index), side)

    def _raw(self, part: InputSchema, index: int) -> Array:
        sample: Array = self.split.inputs[part.name][self.split.rows[index]].reshape(part.shape)
        return sample
