"""The window's commands, and the menus that hold them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from layerloom.app.window import help_texts
from layerloom.app.window.preferences import choose_theme
from layerloom.core.layers.weighted import Weighted
from layerloom.core.templates import describe_template, template_names
from layerloom.widgets.layer_reference import LayerReference
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import ThemeChoice, icon, themes

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

Key = QKeySequence.StandardKey
_THEMES: dict[ThemeChoice, str] = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    run: Callable[[], object]
    keys: Sequence[Key | str] = ()
    icon: str = ""


def _commands(window: "MainWindow") -> list[Command]:
    files, canvas, document, data = window.files, window.canvas, window.document, window.data
    return [
        Command("new", "&New", files.new, [Key.New], "file-outline"),
        Command("open", "&Open…", files.choose_and_open, [Key.Open], "folder-open-outline"),
        Command("save", "&Save", files.save, [Key.Save], "content-save-outline"),
        Command("save_as", "Save &as…", files.save_as, ["Ctrl+Shift+S"]),
        Command("data_file", "Load a &data file…", data.choose_file),
        Command("data_folder", "Load a data &folder…", data.choose_folder),
        Command("load_weights", "&Load weights…", files.load_weights, icon="import"),
        Command("export", "&Export weights…", files.export_weights, ["Ctrl+E"], "export"),
        Command("compare", "&Compare weights with…", window.tools.compare_weights, icon="compare-horizontal"),
        Command("gradients", "Check &gradients", window.tools.check_gradients, icon="check-decagram-outline"),
        Command("profile", "Show or hide each layer's t&ime", window.profile.toggle, ["F8"], "timer-outline"),
        Command("reset", "Reset &weights…", window.tools.reset_weights, icon="restore"),
        Command("freeze", "Free&ze or unfreeze", canvas.toggle_frozen, icon="lock-outline"),
        Command("quit", "&Quit", window.close, ["Ctrl+Q"]),
        Command("undo", "&Undo", document.undo, [Key.Undo], "undo"),
        Command("redo", "&Redo", document.redo, [Key.Redo, "Ctrl+Shift+Z", "Ctrl+Y"], "redo"),
        Command("find", "&Add a layer…", window.layer_palette.start_search, [Key.Find], "magnify"),
        Command("rename", "Re&name layer", window.inspector.start_renaming, ["F2"]),
        Command("delete", "&Delete", canvas.delete_selection, ["Del", "Backspace"], "trash-can-outline"),
        Command("select_all", "&Select all", canvas.select_all, [Key.SelectAll]),
        Command("tidy", "&Tidy up the layout", canvas.tidy, ["Ctrl+L"], "view-grid-outline"),
        Command("fit_data", "&Fit the network to the data", data.fit_network, icon="auto-fix"),
        Command("zoom_in", "Zoom &in", canvas.zoom_in, [Key.ZoomIn, "Ctrl+="], "magnify-plus-outline"),
        Command("zoom_out", "Zoom &out", canvas.zoom_out, [Key.ZoomOut], "magnify-minus-outline"),
        Command("zoom_to_fit", "Zoom to &fit", canvas.zoom_to_fit, ["Ctrl+0"], "fit-to-screen-outline"),
        Command("guide", "&Quick guide", partial(window.dialogs.tell, "Quick guide", help_texts.GUIDE), ["F1"]),
        Command("reference", "&Layer reference", lambda: LayerReference(window).show()),
        Command("about", "&About Layerloom", lambda: window.dialogs.tell(*help_texts.about())),
    ]


def _template_entry(name: str) -> str:
    """With the description's first sentence, since a menu doesn't wrap. The tooltip has the rest."""
    return f"{name}  –  {describe_template(name).split('. ')[0].removesuffix('.')}".replace("&", "&&")


class Menus(QObject):
    """Fills the window's menu bar, and keeps each action enabled only while it can do something."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.actions = {command.name: self._make(command) for command in _commands(window)}
        bar = window.menuBar()
        file_menu = self._fill(bar.addMenu("&File"), "new")
        self.templates = self._list_templates(file_menu.addMenu("New from &template"))
        self._fill(file_menu, "open | save save_as | data_file data_folder | load_weights export compare | quit")
        self._fill(bar.addMenu("&Edit"), "undo redo | find rename delete select_all | freeze reset | tidy fit_data")
        view_menu = self._fill(bar.addMenu("&View"), "zoom_in zoom_out zoom_to_fit |")
        self.themes = self._list_themes(view_menu.addMenu("&Theme"))
        train_menu = bar.addMenu("&Train")
        train_menu.addActions(list(window.training.toolbar_actions))
        self._fill(train_menu, "| gradients profile")
        self._fill(bar.addMenu("&Help"), "guide reference about")
        document = window.document
        for signal in (
            document.project_changed,
            document.selection_changed,
            document.dataset_changed,
            document.weights_changed,
        ):
            signal.connect(self._refresh)
        window.canvas.drawing.selectionChanged.connect(self._refresh)
        self._refresh()

    def _make(self, command: Command) -> QAction:
        action = QAction(command.text, self)
        keys = [QKeySequence.keyBindings(key) if isinstance(key, Key) else [QKeySequence(key)] for key in command.keys]
        # Qt ignores a shortcut that is bound twice, even to one action.
        action.setShortcuts(list({key.toString(): key for found in keys for key in found}.values()))
        if command.keys:
            action.setToolTip(
                f"{action.iconText()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
            )
        if command.icon:
            action.setIcon(icon(f"mdi6.{command.icon}"))
        action.triggered.connect(lambda: command.run())
        return action

    def _fill(self, menu: QMenu, names: str) -> QMenu:
        for name in names.split():
            if name == "|":
                menu.addSeparator()
            else:
                menu.addAction(self.actions[name])
        return menu

    def _list_templates(self, menu: QMenu) -> dict[str, QAction]:
        menu.setToolTipsVisible(True)
        actions = {name: menu.addAction(_template_entry(name)) for name in template_names()}
        for name, action in actions.items():
            action.setStatusTip(" ".join(describe_template(name).split()))
            action.setToolTip(plain_tip(describe_template(name)))
            action.triggered.connect(lambda _=False, name=name: self._window.files.prepare_template(name))
        return actions

    def _list_themes(self, menu: QMenu) -> dict[ThemeChoice, QAction]:
        group = QActionGroup(self)
        actions = {choice: menu.addAction(text) for choice, text in _THEMES.items()}
        for choice, action in actions.items():
            group.addAction(action)
            action.setCheckable(True)
            action.setChecked(choice == themes().choice)
            action.triggered.connect(lambda _=False, choice=choice: choose_theme(choice))
        return actions

    def _refresh(self) -> None:
        document, actions = self._window.document, self.actions
        for name, text, label in (("undo", "&Undo", document.undo_label), ("redo", "&Redo", document.redo_label)):
            actions[name].setEnabled(label is not None)
            actions[name].setText(f"{text} {label or ''}".strip())
        has_layers = bool(document.project.graph.nodes)
        for name in ("select_all", "tidy", "export", "load_weights", "compare", "gradients", "profile"):
            actions[name].setEnabled(has_layers)
        actions["fit_data"].setEnabled(has_layers and document.dataset is not None)
        layers = [document.project.graph.node(layer).layer for layer in document.selection]
        actions["freeze"].setEnabled(any(isinstance(layer, Weighted) for layer in layers))
        actions["reset"].setEnabled(any(layer in document.weights for layer in document.selection))
        actions["rename"].setEnabled(len(document.selection) == 1)
        actions["delete"].setEnabled(self._window.canvas.has_selection)
