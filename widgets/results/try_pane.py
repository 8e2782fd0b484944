"""Where the user makes up a sample: by drawing, by typing, or from a file."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QSpinBox, QWidget

from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.schema import Schema
from layerloom.core.results.handwriting import can_draw
from layerloom.core.results.typing_in import can_type
from layerloom.core.wording import quote_some
from layerloom.widgets.data.controls import button
from layerloom.widgets.inspector.page import Column, Notices
from layerloom.widgets.results.pad import Pad
from layerloom.widgets.results.pane import Pane
from layerloom.widgets.results.row_form import RowForm
from layerloom.widgets.text import plain_label, plain_tip

DIGITS_TIP = "Starts a new project on the handwritten digits that come with Layerloom, and trains it. It takes seconds."
_DRAW = "Draw a digit, in any size and place. It is centred and scaled as the MNIST digits were. Or drop a file here."
_SKETCH = "Drop a file here, or draw. This network has not learnt digits, and a drawing is unlike its data."
_TYPE = "Type a sample, and the answer follows. Or drop a file here."
_DROP = "Drop a file here, or choose one, to see what the network makes of it. Drop a folder to get a CSV file."
_MOST_LETTERS = 240


class TryPane(Pane):
    def __init__(self) -> None:
        super().__init__("Try it", QWidget())
        self.save.hide()
        self.pad, self.form = Pad(), RowForm()
        self.invitation = plain_label(role="muted")
        self.invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._hint = plain_label(role="muted")
        self.notices = Notices()
        self.clear = button("Clear", "Start again. A right click on the pad clears it too.", "eraser")
        self.choose = button("Choose a file…", "Try a picture, a sound, a table or an array.", "folder-open-outline")
        self.copy = button("Copy a sample", "Fill the form from the last picked sample, to vary it.", "content-copy")
        self.digits = button("Train a digit reader", DIGITS_TIP, "numeric")
        self.which = QSpinBox(minimum=1, prefix="Sample ")
        self.which.setAccessibleName("Which of the file's samples to show")
        side = Column()
        side.add(self._hint, self.notices, self.which)
        side.column.addStretch(1)
        side.add(self.clear, self.copy, self.choose, self.digits)
        row = QHBoxLayout(self.body)
        row.setContentsMargins(0, 4, 0, 4)
        row.setSpacing(12)
        for widget in (self.pad, self.form, self.invitation):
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
        self.invitation.setText(f"{_purpose(schema)}\n\n{_DROP}".strip())
        for widget, shown in (
            (self.pad, draws),
            (self.form, types),
            (self.copy, types),
            (self.clear, draws or types),
            (self.invitation, not (draws or types)),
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


def _purpose(schema: Schema) -> str:
    """For someone who was sent the project, and has never seen its data."""
    media, column = schema.inputs[0].media, schema.table and schema.table.target
    takes = f"This network reads each file as {media.describe()}." if media else ""
    if schema.classes:
        return f"{takes} Its answer is one of {quote_some(schema.classes, 5)}."
    return f"{takes} It predicts “{column}”." if column else takes
