"""The view of a layer's outputs, with the sample that they are for."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLabel, QSpinBox, QVBoxLayout, QWidget

from layerloom.widgets.views.labels import LiveLabel
from layerloom.widgets.views.picture_panel import PicturePanel
from layerloom.widgets.views.picture_view import PictureView
from layerloom.widgets.views.pictures.kinds import Notice
from layerloom.widgets.views.scene import SampleCard

THUMBNAIL = 56
SAMPLE_WIDTH = 76


class OutputsPanel(PicturePanel):
    def __init__(self) -> None:
        super().__init__("Outputs", "Which of the layer's outputs to show")
        self.sample = QSpinBox()
        self.sample.setRange(1, 1)
        self.sample.setWrapping(True)
        self.sample.setEnabled(False)
        self.sample.valueChanged.connect(self.changed)
        label = QLabel("Sample")
        label.setBuddy(self.sample)
        self.header.addWidget(label)
        self.header.addWidget(self.sample)

        self.thumbnail, self.answer_picture = PictureView(), PictureView()
        for view in (self.thumbnail, self.answer_picture):
            view.setFixedSize(THUMBNAIL, THUMBNAIL)
        self.answer_picture.hide()
        self.truth, self.answer = (LiveLabel(lines=2, small=True, bold=True) for _ in range(2))
        self._truth_heading = LiveLabel(small=True, colour="muted")
        self._answer_heading = LiveLabel(small=True, colour="muted")
        self._card = QWidget()
        self._card.setFixedWidth(SAMPLE_WIDTH)
        column = QVBoxLayout(self._card)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.thumbnail)
        for heading, text in ((self._truth_heading, self.truth), (self._answer_heading, self.answer)):
            column.addSpacing(4)
            column.addWidget(heading)
            column.addWidget(text)
        column.addWidget(self.answer_picture)
        column.addStretch()
        self.body.insertWidget(0, self._card)
        self._card.hide()

    def offer_samples(self, count: int, split: str) -> None:
        self.sample.setEnabled(count > 0)
        # While data loads there are no samples, which must not cost the user their place.
        if count and (count != self.sample.maximum() or split not in self.sample.toolTip()):
            with QSignalBlocker(self.sample):
                self.sample.setMaximum(count)
            self.sample.setToolTip(f"Which of the {count:,} {split} samples to show")

    def show_sample(self, card: SampleCard | None) -> None:
        self._card.setVisible(card is not None)
        self.thumbnail.show_picture(card.thumbnail if card else Notice(""))
        truth, answer = (card.truth, card.answer) if card else ("", "")
        self._truth_heading.set_text(truth and "True")
        self.truth.set_text(truth)
        picture = card.answer_picture if card else None
        self._answer_heading.set_text("Predicted" if answer or picture else "")
        self.answer.set_text(answer)
        self.answer_picture.show_picture(picture or Notice(""))
        self.answer_picture.setVisible(picture is not None)
        for label in (self._truth_heading, self.truth, self.answer):
            label.setVisible(picture is None)
