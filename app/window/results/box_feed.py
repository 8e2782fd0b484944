"""Keeps the Results page up to date for a detector."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.results.box_picture import BoxPicture
from layerloom.app.window.results.moment import Moment
from layerloom.app.window.results.worker import Worker
from layerloom.core.data.dataset import Split
from layerloom.core.detection.detections import Detections
from layerloom.core.detection.thresholds import Thresholds, deciding_node, thresholds_of, with_thresholds
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.results.boxes import BoxResults, Survey, judge_boxes, survey_boxes
from layerloom.core.results.network import Network
from layerloom.core.results.own_pictures import OwnPictures
from layerloom.widgets.results.boxes.own_pane import INVITATION
from layerloom.widgets.results.page import ResultsPage
from layerloom.widgets.results.wording import box_verdict, own_verdict

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_READING, _LOOKING = "Reading the pictures…", "Looking at the pictures…"


class BoxFeed(QObject):
    """One worker runs the network over the pictures, once for each moment. Another applies the sliders to that.

    `detections` is what is on show for the user's `own` pictures. `changed` asks for `update` to be called.
    """

    changed = Signal()
    message = Signal(str)

    def __init__(self, window: "MainWindow", page: ResultsPage, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._stage, self._page, self._panes = window.document, window.stage, page, page.boxes
        self._picture = BoxPicture(window.stage, page, self)
        self._reader, self._surveyor, self._counter = Worker(self), Worker(self), Worker(self)
        self.workers = self._reader, self._surveyor, self._counter, self._picture.reader
        self.own: OwnPictures | None = None
        self.detections: Detections | None = None
        self._sources: list[Path] | None = None
        self._objective: BoxObjective | None = None
        # Each of these has an entry for the data (False) and for the user's own pictures (True).
        self._surveys: dict[bool, Survey] = {}
        self._headlines: dict[bool, tuple[str, str]] = {}
        self.is_behind = False  # the candidates have come, and their figures are not yet asked for
        sliders = self._panes.sliders
        for signal, slot in (
            (sliders.moved, self._try),
            (sliders.reset.clicked, self._stage.stop_trying),
            (sliders.keep.clicked, self._keep),
            (self._picture.changed, self.changed),
            (self._panes.own.clear.clicked, self.put_away),
            (self._document.replaced, self.put_away),
            (self._reader.failed, self._show_unread),
            (self._surveyor.failed, self._show_failure),
            (self._counter.failed, self._show_failure),
        ):
            signal.connect(slot)

    @property
    def seconds(self) -> float:
        return self._surveyor.seconds + self._counter.seconds

    def take(self, sources: Sequence[Path]) -> None:
        self.put_away()
        self._sources = list(sources)
        self._panes.show_no_detections(_READING)

    def put_away(self) -> None:
        self._reader.abandon()
        self._sources = self.own = None
        self._forget(own=True)
        self._panes.show_no_detections(INVITATION)
        self.changed.emit()

    def forget(self) -> None:
        """For other data, or a network that can't run."""
        self._forget(own=False)
        self._panes.only = None

    def update(self, moment: Moment, objective: BoxObjective, split: Split | None, where: str) -> None:
        """`split` is the part of the data that is chosen."""
        own, network, self._objective = self._page.is_trying, moment.network, objective
        assert network
        self.is_behind = False
        thresholds = self._show_sliders(objective)
        self._panes.picture.offer(objective, labelled=not own)
        self._offer_best(network, own=own)
        if own:
            self._want_reading(moment)
            split = self.own.split if self.own else None
        survey = self._surveys.get(own)
        if survey and (survey.split is not split or survey.objective.classes != objective.classes):
            survey = None
            self._forget(own=own)
        if split is None:
            self._surveyor.abandon()
        elif survey and survey.network is network and survey.objective is objective:
            self._want_counts(survey, thresholds, where)
        else:
            if not (survey or self._surveyor.watch or self._surveyor.has_failed):
                self._show_failure(_LOOKING)
            work = partial(survey_boxes, network=network, objective=objective, split=split)
            self._surveyor.want((network, objective, split), work, partial(self._take_survey, own))
        self._page.overview.show_verdict(*self._headlines.get(own, ("", "")))
        self._picture.show(survey if own in self._headlines else None, thresholds)

    def _show_sliders(self, objective: BoxObjective) -> Thresholds:
        graph, thresholds = self._document.project.graph, self._stage.thresholds(objective)
        is_own = thresholds == thresholds_of(graph, objective)
        can_keep = not is_own and with_thresholds(graph, objective, thresholds) != graph
        self._panes.sliders.show_thresholds(
            thresholds, proposes=not objective.classes, is_own=is_own, can_keep=can_keep
        )
        return thresholds

    def _offer_best(self, network: Network, *, own: bool) -> None:
        """The data is not judged again while the user's own pictures show, so its advice may have gone stale."""
        results = self._panes.results
        scores = (
            results.scores if results and not (own and results.survey.network.weights is not network.weights) else None
        )
        self._panes.sliders.offer_best(scores.counting_confidence if scores else None)

    def _want_reading(self, moment: Moment) -> None:
        sources, model = self._sources, moment.model(self._document.project)
        if not (sources and model) or (self.own and self.own.schema == model.project.schema):
            return

        def take(pictures: OwnPictures) -> None:
            self.own = pictures
            self.changed.emit()

        self.own = None
        self._panes.show_no_detections(_READING)
        self._reader.want((sources, model.project.schema), lambda _: OwnPictures.read(model, sources), take)

    def _want_counts(self, survey: Survey, thresholds: Thresholds, where: str) -> None:
        if self._counter.watch and self._counter.seconds < 1:
            return  # a slider moves faster than the figures come, and dropping each for the next would show none
        if self._page.is_trying and (own := self.own):
            show = partial(self._show_detections, own)
            self._counter.want((survey, thresholds), lambda _: own.detections(survey, thresholds), show)
        else:
            judged = partial(self._show_results, where)
            self._counter.want((survey, thresholds), lambda _: judge_boxes(survey, thresholds), judged)

    def _take_survey(self, own: bool, survey: Survey) -> None:
        self._surveys[own], self.is_behind = survey, True
        if own == self._page.is_trying:
            self._counter.abandon()
        self.changed.emit()

    def _show_results(self, where: str, results: BoxResults) -> None:
        self._panes.show_results(results)
        headline, verdict = box_verdict(results)
        self._headlines[False] = f"{where}: {headline}", verdict
        self.changed.emit()

    def _show_detections(self, own: OwnPictures, detections: Detections) -> None:
        self.detections = detections
        self._panes.show_detections(own.split, detections)
        self._headlines[True] = own_verdict(own.sources, detections)
        self.changed.emit()

    def _try(self, thresholds: Thresholds) -> None:
        if self._objective:
            self._stage.try_thresholds(self._objective, thresholds)
            self._show_sliders(self._objective)

    def _keep(self) -> None:
        project, objective = self._document.project, self._objective
        if objective and (node := deciding_node(project.graph, objective)):
            graph = with_thresholds(project.graph, objective, self._stage.thresholds(objective))
            self._document.edit(replace(project, graph=graph), "keep the confidence and overlap")
            self._stage.stop_trying()
            self.message.emit(f"They are now settings of the layer “{node.name}”.")

    def _show_unread(self, reason: str) -> None:
        self.put_away()
        self._panes.show_no_detections(f"{reason}\n\nDrop or choose other pictures.")

    def _show_failure(self, reason: str) -> None:
        self._headlines.pop(self._page.is_trying, None)
        (self._panes.show_no_detections if self._page.is_trying else self._page.show_notice)(reason)

    def _forget(self, *, own: bool) -> None:
        self._surveyor.abandon()
        self._counter.abandon()
        self.is_behind = False
        self._headlines.pop(own, None)
        self._surveys.pop(own, None)
        self._picture.forget(own=own)
        if own:
            self.detections = None
