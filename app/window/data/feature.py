"""Bringing data in: the commands, the Data page, and what is dropped on the window."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.data.keeper import CHANGE, DataKeeper
from layerloom.app.window.data.network import NetworkFitter
from layerloom.app.window.features import Command, Feature, Panel
from layerloom.core.data.dataset import DataRecipe
from layerloom.core.data.readers.samples import SAMPLES
from layerloom.widgets.data.state import offered_sources
from layerloom.widgets.inspector.page import Column

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow
    from layerloom.widgets.data.page import DataPage


class _Holder(Column):
    shown = Signal()
    hidden = Signal()

    def showEvent(self, event: QShowEvent) -> None:
        self.shown.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        self.hidden.emit()


class Data(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self._holder, self._drawing = _Holder(), BackgroundJob(self)
        self._page: DataPage | None = None
        self._joined: tuple[DataRecipe, Sequence[Path]] | None = None
        self.network = NetworkFitter(window.document, window.dialogs, lambda: window.training.is_running, self)
        self.keeper = keeper = DataKeeper(window.document, window.dialogs, self.network, self)
        panel = window.inspector.data
        for signal, slot in (
            (window.verdict.fit_wanted, self.network.fit),
            (panel.fit_button.clicked, self.network.fit),
            (panel.page_button.clicked, self._reveal),
            (keeper.needs_choice, self._reveal),
            (keeper.came_without_data, self._offer_predictions),
            (keeper.brought, self._announce),
            (keeper.state_changed, self._show_state),
            (keeper.message, self.message),
            (self.network.message, self.message),
            (self._holder.shown, self._refresh),
            (self._holder.shown, panel.page_button.hide),
            (self._holder.hidden, panel.page_button.show),
            (window.document.project_changed, self._refresh),
            (window.document.dataset_changed, self._refresh),
        ):
            signal.connect(slot)

    @property
    def page(self) -> "DataPage":
        """It is made when first needed."""
        if self._page is None:
            self._page = self._make_page()
        return self._page

    def panels(self) -> Iterable[Panel]:
        return [Panel("data", "Data", self._holder, "page", "database-outline")]

    def commands(self) -> Iterator[Command]:
        keeper, document = self.keeper, self._document
        ask_for_file, ask_for_folder = (partial(self._ask, pick) for pick in (keeper.pick_file, keeper.pick_folder))
        yield Command(
            "data_file", "Load a spreadsheet or &data file…", ask_for_file, ["Ctrl+Shift+O"], menu="Data/load"
        )
        yield Command("data_folder", "Load a &folder…", ask_for_folder, menu="Data/load")
        for source, (words, _) in offered_sources().items():
            menu = "Data/load/Load a &sample" if source in SAMPLES else "Data/load/Do&wnload"
            yield Command(source, words, partial(self._choose, source), menu=menu)
        yield Command(
            "reload_data",
            "&Read the data again",
            self._read_again,
            menu="Data/load",
            enabled=lambda: document.project.data,
        )
        yield Command(
            "fit_data",
            "Fi&t the network to the data",
            self.network.fit,
            icon="auto-fix",
            menu="Data/fit",
            enabled=lambda: document.dataset,
        )

    def take_drop(self, paths: Sequence[Path]) -> None:
        self.keeper.bring(paths)
        self._reveal()

    def shutdown(self) -> None:
        self.keeper.shutdown()
        self._drawing.abandon()

    def _make_page(self) -> "DataPage":
        from layerloom.widgets.data.page import DataPage

        page, keeper, train = DataPage(self._document, self._drawing), self.keeper, self._window.training.actions.train
        sources, next_step = page.sources, page.next_step
        for signal, slot in (
            (sources.file_button.clicked, lambda: self._ask(keeper.pick_file)),
            (sources.folder_button.clicked, lambda: self._ask(keeper.pick_folder)),
            (sources.source_wanted, self._choose),
            (sources.cancel_button.clicked, keeper.cancel),
            (sources.dismiss_button.clicked, keeper.cancel),
            (sources.retry_button.clicked, keeper.seek),
            (sources.find_button.clicked, keeper.seek),
            (page.labels_button.clicked, lambda: self._ask(keeper.pick_file)),
            (page.sheet_button.clicked, lambda: self._ask(keeper.pick_file)),
            (sources.undo_button.clicked, self._window.menus.actions["undo"].trigger),
            (sources.alone_button.clicked, self._part),
            (page.predict_button.clicked, self._predict_instead),
            (page.recipe_wanted, keeper.adjust),
            (next_step.fit_button.clicked, self.network.fit),
            (next_step.template_wanted, self.network.use_template),
            (next_step.pretrained_button.clicked, self._window.menus.actions["pretrained"].trigger),
            (next_step.train_button.clicked, self._train),
            (train.enabledChanged, next_step.train_button.setEnabled),
        ):
            signal.connect(slot)
        next_step.train_button.setEnabled(train.isEnabled())
        self._holder.add(page)
        self._holder.setFocusProxy(sources.folder_button)
        return page

    def _reveal(self) -> None:
        self._window.reveal("data")

    def _offer_predictions(self) -> None:
        """Only on opening: later, the user is in the middle of something."""
        if self._document.undo_label is None and self._document.redo_label is None:
            self._window.menus.actions["try_it"].trigger()

    def _ask(self, pick: Callable[[], Path | None]) -> None:
        if path := pick():
            self.take_drop([path])

    def _choose(self, source: str) -> None:
        self.keeper.choose(source)
        if source not in SAMPLES or self._window.workspace.page == "start":
            self._reveal()  # where a download's progress shows

    def _read_again(self) -> None:
        if recipe := self._document.project.data:
            self.keeper.adjust(recipe, "read the data again")
            self._reveal()

    def _part(self) -> None:
        if self._joined:
            self.keeper.bring(self._joined[1], alone=True)

    def _predict_instead(self) -> None:
        if recipe := self._document.project.data:
            self._document.undo()
            self._window.reveal("results")
            self._window.results.parts.predicting.start([Path(recipe.source)])

    def _train(self) -> None:
        self._window.reveal("network")
        self._window.training.actions.train.trigger()

    def _announce(self, paths: Sequence[Path]) -> None:
        recipe = self._document.project.data
        self._joined = (recipe, paths) if recipe and recipe.joined else None
        self._refresh()

    def _show_state(self) -> None:
        self._window.inspector.data.show_state(self.keeper.state)
        self._refresh()

    def _refresh(self) -> None:
        if not self._holder.isVisible():
            return
        state, sources = self.keeper.state, self.page.sources
        self.page.refresh(state, self.network.template)
        # Files with no labels, dropped on a network that was trained with some, are more likely meant for predicting.
        document, known = self._document, self._document.project.schema
        self.page.predict_button.setVisible(
            bool(document.weights and known and known.targets) and document.undo_label == CHANGE
        )
        if self._joined and self._joined[0] != self._document.project.data:
            self._joined = None
        if self._joined and not (state.loading or state.draft):
            sources.show_join(*self._joined, can_undo=self._document.undo_label == CHANGE)
        else:
            sources.joined.hide()
