"""“Try it”: from a drawing, a typed row or a file to the sample that every view shows."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.results.feed import ResultsFeed
from layerloom.app.window.stage import Sample
from layerloom.app.window.training.wording import explain
from layerloom.core.data.dataset import Split
from layerloom.core.data.errors import DataError
from layerloom.core.data.inputs import Inputs
from layerloom.core.data.media.listing import MEDIA_SUFFIXES
from layerloom.core.data.progress import Watch, watched_by
from layerloom.core.data.schema import Schema
from layerloom.core.model import Model
from layerloom.core.results.handwriting import Shades, drawn_sample
from layerloom.core.results.typing_in import file_column, typed_inputs
from layerloom.widgets.results.page import ResultsPage
from layerloom.widgets.results.wording import sample_label

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

DIGITS = "sample:digits"
DRAWING_MS = 40


class Trying(QObject):
    def __init__(self, window: "MainWindow", page: ResultsPage, feed: ResultsFeed, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._stage, self._dialogs = window.document, window.stage, window.dialogs
        self._page, self._pane, self._feed = page, page.trying, feed
        self._schema: Schema | None = None
        self._shades: Shades | None = None
        self._tried: Sample | None = None
        self._picked: Sample | None = None
        self._titles: Sequence[str] = ()
        self._job = BackgroundJob(self)
        self._watch: Watch | None = None
        self._drawing = QTimer(self, singleShot=True, interval=DRAWING_MS)
        pane = page.trying
        for signal, slot in (
            (feed.moment_changed, self._offer),
            (self._document.replaced, self._forget),
            (self._document.dataset_changed, self._forget_data),
            (self._stage.changed, self._note_pick),
            (page.tabs.currentChanged, self._swap_samples),
            (self._drawing.timeout, self._try_drawing),
            (pane.pad.changed, self._drawing_changed),
            (pane.form.changed, self._try_row),
            (pane.clear.clicked, self._clear),
            (pane.choose.clicked, self._choose_file),
            (pane.copy.clicked, self._copy_sample),
            (pane.which.valueChanged, self._step),
        ):
            signal.connect(slot)

    @property
    def is_idle(self) -> bool:
        return not (self._watch or self._drawing.isActive())

    def try_files(self, paths: Sequence[Path]) -> None:
        if not (self._schema and (model := self._model())):
            return
        column = file_column(self._schema)
        if column and column in self._pane.form.fields and paths[0].suffix.lower() in MEDIA_SUFFIXES:
            self._pane.form.fill({column: str(paths[0])})
            return
        self._pane.pad.strokes.clear()
        self._pane.pad.update()
        self._pane.say("Reading…", "muted")
        self._read(lambda: [(path.name, model.gather(path)) for path in paths])

    def shutdown(self) -> None:
        self._drawing.stop()
        self._job.abandon()
        if self._watch:
            self._watch.cancelled = True
        self._watch = None

    def _model(self) -> Model | None:
        return self._feed.moment.model(self._document.project) if self._feed.moment else None

    def _offer(self) -> None:
        pane, moment = self._pane, self._feed.moment
        if not (moment and moment.network):
            return
        schema = moment.network.schema
        if schema != self._schema:
            self._forget()
            self._schema = schema
            pane.offer(schema)
        recipe = self._document.project.data
        pane.digits.setVisible(not pane.pad.isHidden() and not (recipe and recipe.source == DIGITS))
        pane.copy.setEnabled(moment.data is not None)
        pane.show_body()

    def _forget(self) -> None:
        self._schema = self._shades = self._picked = None
        self._pane.pad.clear()
        self._show(None)

    def _clear(self) -> None:
        self._pane.form.fill(dict.fromkeys(self._pane.form.fields, ""))
        self._pane.pad.clear()
        self._show(None)

    def _drawing_changed(self) -> None:
        if not self._drawing.isActive():
            self._drawing.start()

    def _try_drawing(self) -> None:
        strokes, moment = self._pane.pad.strokes, self._feed.moment
        if not (strokes and self._schema and moment):
            self._show(None)
            return
        part = self._schema.inputs[0]
        self._shades = self._shades or Shades.of(part, moment.data.train if moment.data else None)
        self._show(
            Split({part.name: drawn_sample(strokes, part.shape, self._shades)[None]}, {}, np.arange(1)),
            ["Your drawing"],
        )

    def _try_row(self) -> None:
        if (schema := self._schema) and (cells := self._pane.form.cells) and (model := self._model()):
            self._read(lambda: [("Your row", typed_inputs(model, schema, cells))])

    def _choose_file(self) -> None:
        if path := self._dialogs.choose_file("Try a file", "Any samples (*)"):
            self.try_files([path])

    def _copy_sample(self) -> None:
        moment = self._feed.moment
        if moment and (split := self._picked.split if self._picked else moment.subject.split):
            row = int(split.rows[self._picked.index if self._picked else 0])
            arrays = {name: array[row] for name, array in split.inputs.items()}
            self._pane.form.fill(self._pane.form.cells_for(arrays, split.origins.name(row)))

    def _read(self, gather: Callable[[], list[tuple[str, Inputs]]]) -> None:
        self.shutdown()
        self._watch = Watch()
        self._job.start(partial(_joined, gather, self._watch), self._show_read)

    def _show_read(self, read: Future[tuple[Split, list[str], str]]) -> None:
        try:
            split, titles, notes = read.result()
        except Exception as error:
            self._show(None)
            self._pane.say(explain(error))
        else:
            self._show(split, titles)
            self._pane.say(notes, "advice")

    def _show(self, split: Split | None, titles: Sequence[str] = ()) -> None:
        self.shutdown()
        self._titles, self._tried = titles, None if split is None else Sample(split, 0, titles[0])
        self._pane.offer_samples(len(titles))
        self._pane.say()
        if self._tried or (self._stage.sample and self._stage.sample.title):
            self._stage.show_sample(self._tried)

    def _step(self, number: int) -> None:
        if self._tried:
            self._tried = Sample(self._tried.split, number - 1, self._titles[number - 1])
            self._stage.show_sample(self._tried)

    def _note_pick(self) -> None:
        if (sample := self._stage.sample) and not sample.title:
            self._picked = sample

    def _forget_data(self) -> None:
        self._picked = self._shades = None

    def _swap_samples(self) -> None:
        """Each tab gets back the sample that it was left with."""
        wanted = self._tried if self._page.is_trying else self._picked
        if wanted and wanted is not self._stage.sample:
            self._stage.show_sample(wanted)


def _joined(gather: Callable[[], list[tuple[str, Inputs]]], watch: Watch) -> tuple[Split, list[str], str]:
    """The usable samples of all the sources, a title for each, and what is wrong with them."""
    with watched_by(watch):
        sources = gather()
    notes = " ".join(f"{Path(each.where).name}: {each.message}" for _, inputs in sources for each in inputs.problems)
    titles = []
    for name, inputs in sources:
        own = Split({}, {}, np.flatnonzero(inputs.usable), inputs.origins)
        titles += [name if len(inputs) == 1 else f"{name}, {sample_label(own, index)}" for index in range(len(own))]
    if not titles:
        raise DataError(notes or "There is no sample that the network can take.")
    arrays = {
        name: np.concatenate([inputs.arrays[name][inputs.usable] for _, inputs in sources])
        for name in sources[0][1].arrays
    }
    return Split(arrays, {}, np.arange(len(titles))), titles, notes
