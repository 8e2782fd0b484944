"""A view of one layer: a title, a chooser, a picture and its caption."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout

from layerloom.widgets.views.card import HEADER_HEIGHT, Card
from layerloom.widgets.views.labels import LiveLabel
from layerloom.widgets.views.picture_view import ColourBar, PictureView
from layerloom.widgets.views.pictures.kinds import Mosaic, Notice, Picture


class PicturePanel(Card):
    """`changed` says that it needs a new picture, because of the user's choice or its own size."""

    changed = Signal()

    def __init__(self, title: str, choosing: str) -> None:
        super().__init__()
        self.title = LiveLabel(title, bold=True)
        self.chooser = QComboBox()
        self.chooser.setToolTip(choosing)
        self.chooser.setAccessibleName(choosing)
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chooser.setMaximumWidth(self.fontMetrics().horizontalAdvance("x" * 20))
        self.view = PictureView()
        self.caption = LiveLabel(lines=2, colour="muted", small=True)
        self.colour_bar = ColourBar()
        self._choices: tuple[str, ...] = ()

        self.header, self.body, footer = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        self.header.addStrut(HEADER_HEIGHT)
        self.header.addWidget(self.title, 1)
        self.header.addWidget(self.chooser)
        self.body.addWidget(self.view, 1)
        footer.addWidget(self.caption, 1)
        footer.addWidget(self.colour_bar)
        for row in (self.header, self.body, footer):
            row.setSpacing(8)
            self.column.addLayout(row, int(row is self.body))
        self.chooser.hide()
        self.colour_bar.hide()
        self.chooser.currentIndexChanged.connect(self.changed)
        self.view.resized.connect(self.changed)

    @property
    def picture(self) -> Picture:
        return self.view.picture

    @property
    def choice(self) -> int:
        return max(0, self.chooser.currentIndex())

    def offer(self, choices: Sequence[str]) -> None:
        """Fills the chooser, which shows only if there is something to choose. The choice stays if it can."""
        if tuple(choices) != self._choices:
            self._choices, chosen = tuple(choices), self.chooser.currentText()
            with QSignalBlocker(self.chooser):
                self.chooser.clear()
                self.chooser.addItems(self._choices)
                self.chooser.setCurrentIndex(self._choices.index(chosen) if chosen in choices else 0)
            self.chooser.setVisible(len(choices) > 1)

    def show_picture(self, picture: Picture) -> None:
        self.view.show_picture(picture)
        self.caption.set_text("" if isinstance(picture, Notice) else picture.caption)
        self.colour_bar.show_scale(picture.scale if isinstance(picture, Mosaic) else None)
