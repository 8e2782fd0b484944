"""The commands that any desktop application has: files, undo, themes and help."""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from layerloom.app.window.features import Command, Feature, Key
from layerloom.app.window.shell import help_texts
from layerloom.app.window.shell.desktop_entry import install_desktop_entry
from layerloom.app.window.shell.preferences import choose_theme
from layerloom.app.window.shell.presentation import Presentation
from layerloom.app.window.shell.start_menu import install_shortcut
from layerloom.core.data.media.cache import cache_usage, clear_cache
from layerloom.core.errors import LayerloomError
from layerloom.core.wording import size_in_words
from layerloom.widgets.command_search import CommandSearch
from layerloom.widgets.theme import ThemeChoice, themes

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_THEMES: dict[ThemeChoice, str] = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}
_LAUNCHERS = {
    "linux": ("Add Layerloom to the applications &menu", install_desktop_entry),
    "win32": ("Add Layerloom to the Start &menu", install_shortcut),
}


class Shell(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._presentation = Presentation(window)
        self._presentation.resized.connect(self._fit_the_screen)

    def commands(self) -> Iterable[Command]:
        return [*self._file_commands(), *self._weight_commands(), *self._window_commands()]

    def shutdown(self) -> None:
        self._presentation.end()

    def _file_commands(self) -> list[Command]:
        window = self._window
        files, document = window.files, window.document
        return [
            Command("new", "&New", files.new, [Key.New], "file-outline", menu="File/new"),
            Command("open", "&Open…", files.choose_and_open, [Key.Open], "folder-open-outline", menu="File/open"),
            Command("save", "&Save", files.save, [Key.Save], "content-save-outline", menu="File/save"),
            Command("save_as", "Save &as…", files.save_as, ["Ctrl+Shift+S"], menu="File/save"),
            Command("quit", "&Quit", window.close, ["Ctrl+Q"], menu="File/quit"),
            Command(
                "undo",
                "&Undo",
                document.undo,
                [Key.Undo],
                "undo",
                menu="Edit/history",
                enabled=lambda: document.undo_label,
            ),
            Command(
                "redo",
                "&Redo",
                document.redo,
                [Key.Redo, "Ctrl+Shift+Z", "Ctrl+Y"],
                "redo",
                menu="Edit/history",
                enabled=lambda: document.redo_label,
            ),
        ]

    def _weight_commands(self) -> list[Command]:
        window = self._window
        tools, document = window.tools, window.document
        on_layers = partial(Command, enabled=lambda: document.project.graph.nodes)
        return [
            on_layers(
                "compare",
                "&Compare weights with…",
                tools.compare_weights,
                icon="compare-horizontal",
                menu="File/weights",
            ),
            on_layers(
                "gradients",
                "Check &gradients",
                tools.check_gradients,
                icon="check-decagram-outline",
                menu="Train/checks",
            ),
            on_layers(
                "profile",
                "Show or hide each layer's t&ime",
                window.profile.toggle,
                ["F8"],
                "timer-outline",
                menu="Train/checks",
            ),
            Command(
                "reset",
                "Reset &weights…",
                tools.reset_weights,
                icon="restore",
                menu="Edit/weights",
                enabled=lambda: any(layer in document.weights for layer in document.selection),
            ),
        ]

    def _window_commands(self) -> Iterator[Command]:
        window = self._window
        yield Command(
            "commands",
            "Find a &command…",
            self._search,
            ["Ctrl+K", "Ctrl+Shift+P"],
            "console-line",
            menu="View/commands",
        )
        yield Command(
            "present",
            "&Presentation mode",
            self._toggle_presentation,
            ["F11"],
            menu="View/window",
            checked=lambda: self._presentation.is_on,
        )
        yield Command("clear_cache", "Empty the cache of &read data", self._clear_cache, menu="Data/fit")
        if sys.platform in _LAUNCHERS:
            yield Command("desktop_entry", _LAUNCHERS[sys.platform][0], self._add_to_menu, menu="Help/about")
        for choice, text in _THEMES.items():
            chosen = partial(_is_chosen, choice)
            yield Command(
                f"theme_{choice}", text, partial(choose_theme, choice), menu="View/window/&Theme", checked=chosen
            )
        yield Command(
            "guide",
            "&Quick guide",
            partial(window.dialogs.tell, "Quick guide", help_texts.GUIDE),
            ["F1"],
            menu="Help/help",
        )
        yield Command("about", "&About Layerloom", lambda: window.dialogs.tell(*help_texts.about()), menu="Help/about")

    def _search(self) -> None:
        menus = self._window.menus
        menus.refresh()
        CommandSearch(menus.every_action(), self._window).show()

    def _toggle_presentation(self) -> None:
        presentation, window = self._presentation, self._window
        window.workspace.present(not presentation.is_on)  # first, so that it keeps the docks' sizes as they were
        (presentation.end if presentation.is_on else presentation.begin)()
        self.message.emit("Press F11 to leave presentation mode." if presentation.is_on else "Left presentation mode.")

    def _fit_the_screen(self) -> None:
        self._window.workspace.restore()
        self._window.canvas.zoom_to_fit()

    def _clear_cache(self) -> None:
        before = cache_usage()
        clear_cache()
        freed = before - cache_usage()
        self.message.emit(
            f"Freed {size_in_words(freed)}. Your files are untouched." if freed else "There was nothing to free."
        )

    def _add_to_menu(self) -> None:
        try:
            self.message.emit(f"Layerloom is in the menu. To take it out, delete {_LAUNCHERS[sys.platform][1]()}.")
        except LayerloomError as error:
            self._window.dialogs.show_error("Layerloom can't be added to the menu.", str(error))


def _is_chosen(choice: ThemeChoice) -> bool:
    return themes().choice == choice
