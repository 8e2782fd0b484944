"""The sample that every view is for, with its true and predicted answer."""

from PySide6.QtCore import QEvent, QSignalBlocker
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPushButton, QSpinBox

from layerloom.widgets.card import Card
from layerloom.widgets.text import plain_tip
from layerloom.widgets.views.labels import LiveLabel
from layerloom.widgets.views.picture_view import PictureView
from layerloom.widgets.views.pictures.kinds import Notice
from layerloom.widgets.views.scene import SampleCard

THUMBNAIL, LEAST_THUMBNAIL = 56, 24


class SamplePanel(Card):
    """`number` browses the data. While a sample was chosen elsewhere, `back` takes its place."""

    def __init__(self) -> None:
        super().__init__()
        self.heading = LiveLabel("Sample", small=True, colour="muted")
        self.number, self.back = QSpinBox(), QPushButton("Back")
        self.number.setRange(1, 1)
        self.number.setWrapping(True)
        self.number.setEnabled(False)
        self.number.setAccessibleName("Sample")
        self.back.setProperty("role", "primary")
        self.back.setStyleSheet("padding: 2px;")
        self.back.setAccessibleName("Back to browsing the data's samples")
        self.thumbnail, self.answer_picture = PictureView(plain=True), PictureView(plain=True)
        for view in (self.thumbnail, self.answer_picture):
            view.setFixedSize(THUMBNAIL, THUMBNAIL)
        self.truth, self.answer = LiveLabel(small=True, bold=True), LiveLabel(lines=2, small=True, bold=True)
        self._truth_heading, self._answer_heading = (LiveLabel(small=True, colour="muted") for _ in range(2))
        self.column.setContentsMargins(6, 4, 4, 0)
        self.column.setSpacing(0)
        for widget in (self.heading, self.number, self.back):
            self.column.addWidget(widget)
        self.column.addSpacing(4)
        self.column.addWidget(self.thumbnail)
        self.column.addSpacing(2)
        for part in (self._truth_heading, self.truth, self._answer_heading, self.answer, self.answer_picture):
            self.column.addWidget(part)
        self.column.addStretch()
        self.back.hide()
        self.answer_picture.hide()
        self._fit_type()
        self.setMinimumHeight(2 * THUMBNAIL)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit_type()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_pictures()

    def offer_samples(self, count: int, split: str, chosen: str | None) -> None:
        """`chosen` says what the sample is, if it was chosen elsewhere."""
        self.number.setEnabled(count > 0)
        # While data loads there are no samples, which must not cost the user their place.
        if count and (count != self.number.maximum() or split not in self.number.toolTip()):
            with QSignalBlocker(self.number):
                self.number.setMaximum(count)
            self.number.setToolTip(f"Which of the {count:,} {split} samples to show")
        self.heading.set_text(chosen or "Sample")
        self.number.setVisible(chosen is None)
        self.back.setVisible(chosen is not None)
        if chosen is not None:
            self.back.setToolTip(plain_tip(f"The views show: {chosen or 'a chosen sample'}.", "Go back to browsing."))

    def show_card(self, card: SampleCard | None) -> None:
        self.thumbnail.show_picture(card.thumbnail if card else Notice(""))
        truth, answer = (card.truth, card.answer) if card else ("", "")
        picture = card.answer_picture if card else None
        self.truth.set_text(truth)
        self._truth_heading.set_text(truth and "True")
        self._answer_heading.set_text("Predicted" if answer or picture else "")
        self.answer.set_text(answer)
        self.answer_picture.show_picture(picture or Notice(""))
        self.answer_picture.setVisible(picture is not None)
        self.answer.setVisible(picture is None)
        for label in (self._truth_heading, self.truth):
            label.setVisible(bool(truth))
        self._fit_pictures()

    def _fit_type(self) -> None:
        self.setFixedWidth(max(THUMBNAIL, self.fontMetrics().horizontalAdvance("x" * 11)) + 12)

    def _fit_pictures(self) -> None:
        """They take the height that the words leave."""
        views = [view for view in (self.thumbnail, self.answer_picture) if not view.isHidden()]
        spare = (self.height() - self.column.sizeHint().height()) // len(views)
        largest = max(THUMBNAIL, 4 * self.fontMetrics().height())
        side = min(max(self.thumbnail.height() + spare, LEAST_THUMBNAIL), largest, self.width() - 10)
        if side != self.thumbnail.height():
            for view in (self.thumbnail, self.answer_picture):
                view.setFixedSize(side, side)
