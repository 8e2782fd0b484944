"""The canvas and the palette, with their context menu and the user's saved blocks."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from layerloom.app.window.dialogs import Role
from layerloom.app.window.editing.commands import arranging_commands, block_commands, layer_commands, view_commands
from layerloom.app.window.features import Command, Feature, Panel
from layerloom.app.window.shell.preferences import preferences
from layerloom.core.drawing.blocks import as_piece
from layerloom.core.errors import LayerloomError
from layerloom.core.layers.registry import plugin_problems
from layerloom.widgets.canvas.canvas import Canvas
from layerloom.widgets.palette import Palette
from layerloom.widgets.theme import icon

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

# The commands in each context menu, of which it shows those that are enabled. Lines part the groups.
_ON_LAYERS = (
    "add_layer connect_to connect_from rename",
    "cut copy duplicate lift_out delete",
    "toggle_block group ungroup repeat save_block",
    "freeze align_top align_left",
)
_ON_WIRES = ("add_layer paste", "delete")
_ON_NOTES = ("rename", "cut copy duplicate delete")
_ON_NOTHING = ("add_layer note paste", "find select_all", "toggle_all_blocks tidy zoom_to_fit")


class Editing(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.palette = Palette()
        self.canvas = Canvas(window.document)
        self.canvas.pointer.snapping = preferences().value("snap") != "off"
        self.canvas.minimap.wanted = preferences().value("minimap") != "off"
        self._list_blocks()
        self.palette.chosen.connect(self.canvas.add_layer)
        self.palette.removal_wanted.connect(self._remove_block)
        self.canvas.drawing.selection_changed.connect(self.commands_changed)
        self.canvas.menu_wanted.connect(self._show_menu)
        self.canvas.settings_wanted.connect(self._edit_settings)

    def panels(self) -> Iterable[Panel]:
        return [Panel("layers", "Layers", self.palette, "left")]

    def commands(self) -> Iterable[Command]:
        canvas = self.canvas
        commands = [
            *layer_commands(canvas),
            *block_commands(canvas, self._save_block),
            *arranging_commands(canvas, self._toggle_snapping),
            *view_commands(canvas, self._toggle_minimap),
        ]
        return [replace(command, run=partial(self._run, command)) for command in commands]

    def _run(self, command: Command) -> None:
        """From another page, a command first brings the canvas back, so that nothing changes out of sight."""
        if not self.canvas.isVisible():
            self._window.reveal("network")
        self.canvas.cancel_gesture()
        self.canvas.operations.attempt(command.run)

    def _edit_settings(self) -> None:
        self._window.explaining.edit_settings()

    def _show_menu(self, point: QPoint) -> None:
        canvas, marks, actions = self.canvas, self.canvas.drawing.marks, self._window.menus.actions
        menu = QMenu(canvas)
        menu.setAccessibleName("Canvas menu")
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for fix in canvas.drawing.finder.finish():
            menu.addAction(icon("mdi6.auto-fix"), fix.title.replace("&", "&&"), partial(canvas.operations.mend, fix))
        canvas.menu_at = canvas.mapToScene(canvas.viewport().mapFromGlobal(point))
        for group in (
            _ON_LAYERS if marks.boxes else _ON_WIRES if marks.wires else _ON_NOTES if marks.notes else _ON_NOTHING
        ):
            menu.addSeparator()
            menu.addActions([actions[name] for name in group.split() if actions[name].isEnabled()])
        menu.destroyed.connect(canvas.forget_menu)
        menu.popup(point)

    def _save_block(self) -> None:
        if block := self.canvas.operations.block:
            replaces = block.name in self.canvas.shelf.pieces
            if not replaces or self._confirm(f"Replace the block “{block.name}” that is in the palette?", "Replace"):
                self.canvas.shelf.save(as_piece(self.canvas.drawing.project, block))
                self._list_blocks()
                self.palette.tree.setCurrentItem(self.palette.items[f"saved:{block.name}"])
                self.message.emit(f"“{block.name}” is in the palette, under My blocks, for every project.")

    def _remove_block(self, name: str) -> None:
        if self._confirm(f"Remove “{name}” from the palette?", "Remove"):
            try:
                self.canvas.shelf.remove(name)
            except LayerloomError as error:
                self._window.dialogs.show_error("The block can't be removed.", str(error))
            self._list_blocks()

    def _confirm(self, question: str, verb: str) -> bool:
        answers = {verb: Role.DestructiveRole, "Cancel": Role.RejectRole}
        return self._window.dialogs.ask(question, "Networks that use it keep their layers.", answers) == verb

    def _list_blocks(self) -> None:
        self.palette.show_blocks(self.canvas.shelf.pieces, [*plugin_problems(), *self.canvas.shelf.problems])

    def _toggle_snapping(self) -> None:
        pointer = self.canvas.pointer
        pointer.snapping = not pointer.snapping
        preferences().setValue("snap", "on" if pointer.snapping else "off")

    def _toggle_minimap(self) -> None:
        minimap = self.canvas.minimap
        minimap.wanted = not minimap.wanted
        minimap.follow_view()
        preferences().setValue("minimap", "on" if minimap.wanted else "off")
