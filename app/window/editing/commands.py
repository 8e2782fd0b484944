"""Every command of the canvas, with its keys and its place in the menus."""

from collections.abc import Callable, Iterator
from functools import partial

from layerloom.app.window.features import Command, Key
from layerloom.core.drawing.arranging import Edge
from layerloom.core.drawing.pieces import Anchor
from layerloom.core.layers.weighted import Weighted
from layerloom.widgets.canvas.canvas import Canvas


def layer_commands(canvas: Canvas) -> Iterator[Command]:
    do, ask, scene = canvas.operations, canvas.prompts, canvas.drawing

    def layers() -> bool:
        return bool(canvas.document.selection)

    def parts() -> bool:
        return bool(canvas.document.selection or scene.marks.notes)

    def drawn() -> bool:
        return bool(scene.project.graph.nodes or scene.project.notes)

    def has_one_name() -> bool:
        block = do.block
        return len(scene.marks.boxes or scene.marks.notes) == 1 or bool(block and len(block.layers) == len(do.layers))

    def has_weights() -> bool:
        return any(isinstance(scene.project.graph.node(layer).layer, Weighted) for layer in do.layers)

    def add() -> None:
        ask.add("", None if canvas.has_selection else Anchor(corner=canvas.pointer_position()))

    clipboard = partial(Command, menu="Edit/clipboard", scope=canvas)
    yield clipboard("cut", "Cu&t", do.cut, ["Ctrl+X"], "content-cut", enabled=parts)
    yield clipboard("copy", "&Copy", do.copy, ["Ctrl+C"], "content-copy", enabled=parts)
    yield clipboard("paste", "&Paste", lambda: do.paste(canvas.pointer_position()), ["Ctrl+V"], "content-paste")
    yield clipboard("duplicate", "Dup&licate", do.duplicate, ["Ctrl+D"], "content-duplicate", enabled=parts)
    keys = ["Del", "Backspace"]
    yield clipboard("delete", "&Delete", do.delete, keys, "trash-can-outline", enabled=lambda: canvas.has_selection)
    yield clipboard("select_all", "&Select all", do.select_all, ["Ctrl+A"], enabled=drawn)
    layer = partial(Command, menu="Edit/layers")
    yield layer("add_layer", "&Add a layer…", add, ["Ctrl+Shift+A", "Ins"], "plus-box-outline")
    yield layer("find", "&Find a layer…", ask.find, ["Ctrl+F"], "magnify", enabled=drawn)
    yield layer("rename", "Re&name…", ask.rename, ["F2"], "form-textbox", enabled=has_one_name)
    yield layer("connect_to", "C&onnect to…", partial(ask.connect, "to"), ["Ctrl+J"], "ray-start-arrow", enabled=layers)
    feed = partial(ask.connect, "from")
    yield layer("connect_from", "Connect fro&m…", feed, ["Ctrl+Shift+J"], "ray-end-arrow", enabled=layers)
    yield layer("lift_out", "D&isconnect", do.lift_out, ["Ctrl+Shift+D"], "link-variant-off", enabled=layers)
    freeze = do.toggle_frozen
    yield Command("freeze", "Free&ze or unfreeze", freeze, (), "lock-outline", menu="Edit/weights", enabled=has_weights)


def block_commands(canvas: Canvas, save: Callable[[], object]) -> Iterator[Command]:
    do, ask, block = canvas.operations, canvas.prompts, partial(Command, menu="Arrange/blocks")

    def any_block() -> bool:
        return bool(do.blocks)

    def one_block() -> bool:
        return do.block is not None

    def toggle() -> None:
        do.toggle_blocks(do.blocks)

    yield block(
        "group", "&Group into a block…", ask.group, ["Ctrl+G"], "group", enabled=lambda: canvas.document.selection
    )
    yield block("ungroup", "&Ungroup", do.ungroup, ["Ctrl+Shift+G"], "ungroup", enabled=any_block)
    yield block("toggle_block", "Open or collapse the &block", toggle, ["Ctrl+B"], "arrow-expand", enabled=any_block)
    yield block(
        "toggle_all_blocks",
        "Open or &collapse all blocks",
        do.toggle_all_blocks,
        ["Ctrl+Shift+B"],
        enabled=lambda: canvas.drawing.project.blocks,
    )
    yield block("repeat", "&Repeat the block…", ask.repeat, ["Ctrl+R"], "repeat", enabled=one_block)
    yield block("save_block", "Save the block to the &palette", save, (), "bookmark-plus-outline", enabled=one_block)


def arranging_commands(canvas: Canvas, toggle_snapping: Callable[[], object]) -> Iterator[Command]:
    do, scene, arrange = canvas.operations, canvas.drawing, partial(Command, menu="Arrange/arrange")
    line_up = partial(Command, menu="Arrange/arrange/&Align and distribute")

    def several(fewest: int) -> Callable[[], bool]:
        return lambda: len(scene.marks.boxes) >= fewest

    def note() -> None:
        canvas.prompts.write_note(corner=canvas.pointer_position())

    yield arrange(
        "tidy", "&Tidy up the layout", do.tidy, ["Ctrl+L"], "view-grid-outline", enabled=lambda: scene.sheet.rects
    )
    edges: tuple[tuple[Edge, str, str], ...] = (
        ("top", "Up", "vertical"),
        ("bottom", "Down", "vertical"),
        ("left", "Left", "horizontal"),
        ("right", "Right", "horizontal"),
    )
    for edge, arrow, way in edges:
        run, keys, icon = partial(do.align, edge), [f"Alt+Shift+{arrow}"], f"align-{way}-{edge}"
        yield line_up(f"align_{edge}", f"Align &{edge} edges", run, keys, icon, enabled=several(2), scope=canvas)
    for name, way in (("across", "horizontal"), ("down", "vertical")):
        run, icon = partial(do.distribute, across=name == "across"), f"distribute-{way}-center"
        yield line_up(f"distribute_{name}", f"Distribute evenly &{name}", run, (), icon, enabled=several(3))
    yield arrange("snap", "&Snap while dragging", toggle_snapping, checked=lambda: canvas.pointer.snapping)
    yield Command("note", "Add a &note…", note, ["Ctrl+Shift+N"], "note-plus-outline", menu="Arrange/notes")


def view_commands(canvas: Canvas, toggle_minimap: Callable[[], object]) -> Iterator[Command]:
    zoom = partial(Command, menu="View/zoom")
    yield zoom("zoom_in", "Zoom &in", canvas.zoom_in, [Key.ZoomIn, "Ctrl+="], "magnify-plus-outline")
    yield zoom("zoom_out", "Zoom &out", canvas.zoom_out, [Key.ZoomOut], "magnify-minus-outline")
    yield zoom("zoom_to_fit", "Zoom to &fit", canvas.zoom_to_fit, ["Ctrl+0"], "fit-to-screen-outline")
    yield Command("minimap", "&Minimap", toggle_minimap, menu="View/canvas", checked=lambda: canvas.minimap.wanted)
