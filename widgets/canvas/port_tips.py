"""What a port says of itself: beside it, and when the pointer rests on it."""

from layerloom.core.arrays import format_shape
from layerloom.core.drawing.outline import PortRef
from layerloom.core.drawing.sizes import Rect, port_point
from layerloom.core.graph.analysis import Analysis
from layerloom.core.program.values import Value, ValueType
from layerloom.widgets.canvas.geometry import text_width
from layerloom.widgets.canvas.sheet import Sheet
from layerloom.widgets.text import plain_tip

CAPTION_TYPE, CAPTION_ACROSS, CAPTION_DOWN = 9, 6, 11  # the letters' size, and their place from the port

_TYPES: dict[ValueType, str] = {
    "float": "Numbers (a round port).",
    "index": "Places in a pooling window (a square port). They fit only another square port.",
    "count": "A count, as an unsigned whole number (a diamond port). It doesn't fit a round port.",
}


def shape_and_type(value: Value) -> str:
    return f"{format_shape(value.shape)} {'uint32' if value.type == 'count' else value.type}"


def output_captions(sheet: Sheet, analysis: Analysis, box: str) -> dict[int, str]:
    """Where a layer has several outputs, those with no wire show their shapes and types, room permitting."""
    facts = analysis.facts.get(box)
    if facts is None or len(facts.values) < 2:
        return {}
    wiring, captions = sheet.project.graph.wiring, {}
    wired = {wire.source_port for wire in wiring.out_of[box]}
    for number, (port, value) in enumerate(zip(wiring.nodes[box].outputs, facts.values, strict=True)):
        x, y = port_point(sheet.rects[box], number, len(facts.values), True)
        left, bottom, whole = x + CAPTION_ACROSS, y + CAPTION_DOWN, f"{port.name}: {shape_and_type(value)}"
        for text in () if number in wired else (whole, whole.rpartition(" ")[0]):
            area = Rect(left, bottom - CAPTION_TYPE, left + text_width(text, CAPTION_TYPE), bottom)
            if not any(map(area.meets, sheet.rects.values())):
                captions[number] = text
                break
    return captions


def port_tip(sheet: Sheet, analysis: Analysis, port: PortRef) -> str:
    key, number = sheet.outline.ends(port)[0]
    node, facts = sheet.project.graph.node(key), analysis.facts.get(key)
    own = (node.outputs if port.is_output else node.inputs)[number]
    heading = f"{'Output' if port.is_output else 'Input'} “{own.name}” of {node.name}"
    values = () if facts is None else facts.values if port.is_output else facts.inputs
    return plain_tip(
        heading + "".join(f": {format_shape(each.shape)}" for each in values[number:][:1]), _TYPES[own.type]
    )
