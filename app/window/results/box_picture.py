"""The picture that is picked on a detector's Results page."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.results.worker import Worker
from layerloom.app.window.stage import Sample, Stage
from layerloom.core.data.dataset import Split
from layerloom.core.detection.thresholds import Thresholds
from layerloom.core.results.boxes import Survey
from layerloom.core.results.originals import Original, original_of
from layerloom.widgets.results.page import ResultsPage
from layerloom.widgets.results.wording import sample_label
from layerloom.widgets.views.pictures.detections import boxed_picture, picture_input


class BoxPicture(QObject):
    """It is drawn from the candidates at hand, so it follows a slider at once. `changed` asks for `show` again.

    The data and the user's own pictures each keep their pick.
    """

    changed = Signal()

    def __init__(self, stage: Stage, page: ResultsPage, parent: QObject) -> None:
        super().__init__(parent)
        self._stage, self._page, self._panes = stage, page, page.boxes
        self.reader = Worker(self)
        self._split: Split | None = None
        self._picked: dict[bool, Sample] = {}
        self._original: tuple[Sample, Original | None] | None = None
        self._drawn: object = None
        self._panes.picked.connect(self._pick)
        page.tabs.currentChanged.connect(self._bring_back)

    def show(self, survey: Survey | None, thresholds: Thresholds) -> None:
        panes, own, sample = self._panes, self._page.is_trying, self._stage.sample
        self._split = survey.split if survey else None
        if survey is None:
            self._drawn = None
            panes.picture.title.set_text("")
            panes.picture.show_notice("A picture appears here, with its boxes.")
            return
        if sample and sample.split is survey.split:
            self._picked[own] = sample
        elif own not in self._picked:
            self._pick(panes.table.model.places[0])
        objective, schema, index = survey.objective, survey.network.schema, self._picked[own].index
        original, (showing, scale) = self._original_of(survey, self._picked[own]), panes.picture.showing.value
        if (wishes := (survey, index, thresholds, showing, scale, panes.only, original)) != self._drawn:
            self._drawn, scale = wishes, min(scale, len(objective.grids) - 1)
            found, place = survey.found[index], (survey.split, index)
            picture = boxed_picture(objective, found, thresholds, schema, place, showing, scale)
            title = sample_label(*place).rpartition("/")[2]
            panes.picture.show_picture(replace(picture, only=panes.only, original=original), title)
            panes.mark(index)

    def forget(self, *, own: bool) -> None:
        picked = self._picked.pop(own, None)
        if own and picked and picked is self._stage.sample:
            self._stage.show_sample(None)

    def _original_of(self, survey: Survey, sample: Sample) -> Original | None:
        """None until it has been read."""
        if self._original and self._original[0] is sample:
            return self._original[1]
        part = picture_input(survey.objective, survey.network.schema)

        def take(original: Original | None) -> None:
            self._original = sample, original
            self.changed.emit()

        self.reader.want(sample, lambda _: original_of(part, sample.split, sample.index), take)
        return None

    def _pick(self, index: int) -> None:
        own, split, shown = self._page.is_trying, self._split, self._stage.sample
        if split and not (shown and shown.split is split and shown.index == index):
            self._picked[own] = Sample(split, index, sample_label(split, index).rpartition("/")[2] if own else "")
            self._stage.show_sample(self._picked[own])

    def _bring_back(self) -> None:
        if self._page.finds_boxes and (picked := self._picked.get(self._page.is_trying)):
            self._stage.show_sample(picked)
