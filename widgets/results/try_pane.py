"""Where the user makes up a sample: by drawing, by typing, or from a file."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSpinBox, QWidget

from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.schema import Schema
from layerloom.core.results.handwriting import can_draw
from layerloom.core.results.typing_in import can_type
from layerloom.widgets.inspector.page import Column, Notices
from layerloom.widgets.results.pad import Pad
from layerloom.widgets.results.pane import Pane
from layerloom.widgets.results.row_form import RowForm
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import icon

DIGITS_TIP = "Starts a new project on the handwritten digits that come with Layerloom, and trains it. It takes seconds."
_DRAW = "Draw a digit, in any size and place. It is centred and scaled as the MNIST digits were. Or drop a file here."
_SKETCH = "Drop a file here, or draw. This network has not learnt digits, and a drawing is unlike its data."
_TYPE = "Type a sample, and the answer follows. Or drop a file here."
_MOST_LETTERS = 240


class TryPane(Pane):
    def __init__(self) -> None:
        super().__init__("Try it", QWidget())
        self.save.hide()
        self.pad, self.form = Pad(), RowForm()
        self._drop = plain_label("Drop a file here, or choose one, to see what the network makes of it.", "muted")
        self._drop.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._hint = plain_label(role="muted")
        self.notices = Notices()
        self.clear = _button("Clear", "eraser", "Start again. A right click on the pad clears it too.")
        self.choose = _button("Choose a file…", "folder-open-outline", "Try a picture, a sound, a table or an array.")
        self.copy = _button("Copy a sample", "content-copy", "Fill the form from the last picked sample, to vary it.")
        self.digits = _button("Train a digit reader", "numeric", DIGITS_TIP)
        self.which = QSpinBox(minimum=1, prefix="Sample ")
        self.which.setAccessibleName("Which of the file's samples to show")
        side = Column()
        side.add(self._hint, self.notices, self.which)
        side.column.addStretch(1)
        side.add(self.clear, self.copy, self.choose, self.digits)
        row = QHBoxLayout(self.body)
        row.setContentsMargins(0, 4, 0, 4)
        row.setSpacing(12)
        for widget in (self.pad, self.form, self._drop):
            row.addWidget(widget, 3)
        row.addWidget(side, 2)
        self.offer_samples(0)

    def offer(self, schema: Schema) -> None:
        first, *others = schema.inputs
        draws = can_draw(first.shape) and not others and not isinstance(first.media, SoundFormat)
        types = can_type(schema)
        self.form.offer(schema if types else Schema((), ()))
        knows_digits = any(name.isdecimal() and len(name) == 1 for name in schema.classes or ("0",))
        self._hint.setText((_DRAW if knows_digits else _SKETCH) if draws else _TYPE if types else "")
        for widget, shown in (
            (self.pad, draws),
            (self.form, types),
            (self.copy, types),
            (self.clear, draws or types),
            (self._drop, not (draws or types)),
        ):
            widget.setVisible(shown)

    def offer_samples(self, samples: int) -> None:
        self.which.blockSignals(True)
        self.which.setRange(1, max(samples, 1))
        self.which.setValue(1)
        self.which.setSuffix(f" of {samples:,}")
        self.which.blockSignals(False)
        self.which.setVisible(samples > 1)

    def say(self, text: str = "", role: str = "error") -> None:
        """It takes the hint's place. A long text is whole in its tooltip."""
        short = text if len(text) <= _MOST_LETTERS else f"…{text[-_MOST_LETTERS:]}"
        self.notices.show_notices([(short, role)] if text else [])
        self.notices.setToolTip(plain_tip(text))
        self._hint.setVisible(not text)


def _button(text: str, symbol: str, tip: str) -> QPushButton:
    button = QPushButton(icon(f"mdi6.{symbol}"), text)
    button.setToolTip(plain_tip(tip))
    return button
