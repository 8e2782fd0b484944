"""The field in which a range is typed."""

from layerloom.core.settings import Field
from layerloom.core.sweeps.values import read_values
from layerloom.widgets.inspector.editors import TextEditor
from layerloom.widgets.text import plain_tip

_LIST = "The values to try, with commas between them."
_SPAN = (
    "Or a span such as 0.001..0.1, which is logarithmic if it covers a factor of 10. "
    "Add “linear” or “log” to choose, or a number of points for a grid."
)


class RangeEditor(TextEditor):
    """It enters text, once that is known to be a range of values that the setting allows."""

    def __init__(self, field: Field, name: str) -> None:
        def parse(text: str) -> str:
            read_values(field, text)
            return text.strip()

        super().__init__(parse)
        self.setAccessibleName(f"Values to try for {name}")
        self.setToolTip(plain_tip(_LIST, *[_SPAN] * (field.kind in ("integer", "number", "sizes"))))
