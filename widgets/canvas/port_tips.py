"""What a port says of itself when the pointer rests on it."""

from layerloom.core.arrays import format_shape
from layerloom.core.drawing.outline import PortRef
from layerloom.core.graph.analysis import Analysis
from layerloom.core.program.values import ValueType
from layerloom.widgets.canvas.sheet import Sheet
from layerloom.widgets.text import plain_tip

_TYPES: dict[ValueType, str] = {
    "float": "Numbers (a round port).",
    "index": "Places in a pooling window (a square port). They fit only another square port.",
    "count": "A count, as an unsigned whole number (a diamond port). It doesn't fit a round port.",
}


def port_tip(sheet: Sheet, analysis: Analysis, port: PortRef) -> str:
    key, number = sheet.outline.ends(port)[0]
    node, facts = sheet.project.graph.node(key), analysis.facts.get(key)
    own = (node.outputs if port.is_output else node.inputs)[number]
    heading = f"{'Output' if port.is_output else 'Input'} “{own.name}” of {node.name}"
    values = () if facts is None else facts.values if port.is_output else facts.inputs
    return plain_tip(
        heading + "".join(f": {format_shape(each.shape)}" for each in values[number:][:1]), _TYPES[own.type]
    )
