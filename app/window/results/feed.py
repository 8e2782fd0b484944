"""Keeps the Results page up to date with the stage."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.results.box_feed import BoxFeed
from layerloom.app.window.results.moment import Moment
from layerloom.app.window.results.worker import Worker
from layerloom.app.window.stage import Sample
from layerloom.core.data.dataset import Split
from layerloom.core.results.evidence import Evidence, find_evidence
from layerloom.core.results.judging import Judgement, judge
from layerloom.core.results.network import Network, Question
from layerloom.core.results.projection import Projection, project_layer
from layerloom.widgets.results.choices import SPLIT_TITLES, offer_choices
from layerloom.widgets.results.judged import Judged
from layerloom.widgets.results.page import PROJECTION, TRY_IT, ResultsPage
from layerloom.widgets.results.wording import sample_label

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

# Beside a run, the page rests for this many seconds, or for this many times as long as it worked.
LEAST_REST, REST_PER_WORK = 1.0, 10
_PATIENCE = 0.3  # seconds of work before it is mentioned
_WORKING = "Working it out…"
_DATA_AWAY = "Judging needs the data, which is loading or not at hand: see the Data page. “{}” works without it."
_NO_DATA = "There is no data to judge the network on. Load some on the Data page, or try your own samples in “{}”."


class ResultsFeed(QObject):
    """Each worker has a thread, so that a sample is explained at once while a large split is still being judged."""

    moment_changed = Signal()

    def __init__(self, window: "MainWindow", page: ResultsPage, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._stage, self._training, self._page = window.document, window.stage, window.training, page
        self.moment: Moment | None = None
        self._is_shown = self._is_behind = self._has_picked = False
        self._where = ""
        self._marked: object = None
        self._projected: tuple[Split, Projection] | None = None
        self.boxes = BoxFeed(window, page, self)
        self._judge, self._projector, self._explainer = Worker(self), Worker(self), Worker(self)
        self._workers = self._judge, self._projector, self._explainer, *self.boxes.workers
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._rest = QTimer(self, singleShot=True)
        for signal, slot in (
            (self._soon.timeout, self._update),
            (self._rest.timeout, self.refresh),
            (self._stage.changed, self.refresh),
            (self._training.engine.changed, self.refresh),
            (self._document.selection_changed, self.refresh),
            (self._document.dataset_changed, self._forget),
            (page.wishes_changed, self.refresh),
            (self.boxes.changed, self.refresh),
            (page.picked, self._pick),
            (page.layer.chosen, lambda: self._select(page.layer.value)),
            (page.projection.layer.chosen, lambda: self._select(page.projection.layer.value)),
            (self._judge.failed, page.show_notice),
            (self._projector.failed, page.projection.show_notice),
            (self._explainer.failed, self._show_no_evidence),
            *((worker.ticked, self._show_progress) for worker in self._workers),
            *((worker.ended, self._catch_up) for worker in self._workers),
        ):
            signal.connect(slot)
        self._forget()

    @property
    def is_up_to_date(self) -> bool:
        busy = self._soon.isActive() or self._is_behind or any(worker.watch for worker in self._workers)
        return self._training.engine.is_ready and not busy

    def set_shown(self, shown: bool) -> None:
        self._is_shown = shown
        self._stage.watch(self, shown)
        self._soon.stop()
        self.refresh()
        for worker in () if shown else self._workers:
            worker.rest()

    def refresh(self) -> None:
        if self._is_shown:
            self._soon.start()

    def shutdown(self) -> None:
        self.set_shown(False)
        for worker in self._workers:
            worker.shutdown()

    def _update(self) -> None:
        page, moment, engine = self._page, self._keep_up(), self._training.engine
        if not (network := moment.network):
            self._abandon()
            self.boxes.forget()
            page.show_obstacle(moment.obstacle)
            return
        question = offer_choices(page, network, moment.data, self._document.selection)
        if not engine.is_ready:
            self._abandon()
            page.show_notice(waiting := engine.failure or "The results appear as soon as the engine is ready.")
            self._show_no_evidence(waiting)
            return
        split = moment.data.splits[page.split.value] if moment.data else None
        where = SPLIT_TITLES.get(page.split.value, "") + ("" if moment.step is None else f", step {moment.step:,}")
        if split is None:
            page.show_notice(
                (_DATA_AWAY if self._document.project.data else _NO_DATA).format(page.tabs.tabText(TRY_IT))
            )
        if question.boxes:
            for worker in (self._judge, self._projector, self._explainer):
                worker.abandon()
            self.boxes.update(moment, question.boxes, split, where)
        else:
            self.boxes.forget()
            self._want_evidence(network, question)
            if split is not None:
                self._want_results(network, question, split, where)
        self._show_warnings()
        self._show_mark()

    def _keep_up(self) -> Moment:
        """Moments that follow by themselves are skipped while the page works or rests. Any other is shown at once."""
        stage, moment, subject = self._stage, self.moment, self._stage.subject
        self._is_behind = False
        if moment and moment.has_setting_of(subject):
            if moment.subject.weights is subject.weights:
                return moment
            busy = self.boxes.is_behind or any(worker.watch for worker in self._workers)
            if stage.is_live and (self._rest.isActive() or busy):
                self._is_behind = True
                return moment
        self.moment = moment = Moment.of(stage, self._document)
        if stage.is_live and self._training.is_running:
            worked = self._judge.seconds + self._projector.seconds * (self._page.tabs.currentIndex() == PROJECTION)
            worked = self.boxes.seconds if self._page.finds_boxes else worked
            self._rest.start(round(1000 * max(LEAST_REST, REST_PER_WORK * worked)))
        self.moment_changed.emit()
        return moment

    def _want_results(self, network: Network, question: Question, split: Split, where: str) -> None:
        page = self._page

        def show_results(results: Judgement) -> None:
            self._where = where
            self._show_judged(Judged(network, question, split, results, page.errors.value.value or 0))

        self._judge.want(
            (question, split), partial(judge, network=network, question=question, split=split), show_results
        )
        judged, value = page.judged, page.errors.value.value or 0
        if judged and judged.question is question and judged.value != value:
            self._show_judged(replace(judged, value=value))
        if page.tabs.currentIndex() != PROJECTION:
            self._projector.abandon()
            return
        layer = page.projection.layer.value
        previous = self._projected[1] if self._projected and self._projected[0] is split else None

        def show_projection(projection: Projection) -> None:
            self._projected = split, projection
            self._show_projection()

        work = partial(project_layer, network=network, layer=layer, split=split, previous=previous)
        self._projector.want((network, layer, split), work, show_projection)

    def _want_evidence(self, network: Network, question: Question) -> None:
        page, sample = self._page, self._stage.sample
        if sample is None or (page.is_trying and not sample.title):
            self._explainer.abandon()
            page.answer.show_notice("The network's answer appears here.")
            what = "Try a sample" if page.is_trying else "Click a sample"
            page.evidence.show_notice(f"{what} to see which parts of it the answer rests on.")
            return
        method, explained = page.evidence.method.value, page.evidence.explained.value
        # A pointer draws faster than a large network answers, and dropping each answer for the next would show none.
        if sample.title and self._explainer.watch:
            self._is_behind = True
            return

        def show(evidence: Evidence) -> None:
            label = sample.title or sample_label(sample.split, sample.index)
            page.evidence.show_evidence(
                evidence, label if sample.title or sample.split.origins.files else label.title()
            )
            page.answer.show_evidence(evidence)

        self._explainer.want(
            (question, sample, method, explained),
            lambda runner: find_evidence(runner, network, question, sample.split, sample.index, method, explained),
            show,
        )

    def _show_judged(self, judged: Judged) -> None:
        if not self._page.judged:
            self._page.projection.show_notice(_WORKING)
        self._page.show_judged(judged, self._where)
        self._show_projection()
        self._show_warnings()
        self._show_mark()
        if not (self._has_picked or self._stage.sample or self._page.is_trying):
            self._page.samples.pick_first()

    def _show_projection(self) -> None:
        if (judged := self._page.judged) and self._projected and self._projected[0] is judged.split:
            self._page.projection.show_projection(judged, self._projected[1])

    def _show_no_evidence(self, reason: str) -> None:
        self._page.answer.show_notice(reason)
        self._page.evidence.show_notice(reason)

    def _show_warnings(self) -> None:
        page = self._page
        if self.moment and self.moment.network:
            judged, boxes = (None, None) if page.is_trying else (page.judged, page.boxes.results)
            warnings = self.moment.box_warnings(boxes) if page.finds_boxes else self.moment.warnings(judged)
            page.warnings.show_notices([(" ".join(warnings), "advice")] if warnings else [])

    def _show_mark(self) -> None:
        sample, judged = self._stage.sample, self._page.judged
        marked = sample.index if sample and judged and sample.split is judged.split else None
        if marked != self._marked:
            self._marked = marked
            self._page.mark(marked)

    def _show_progress(self) -> None:
        watches = [worker.watch for worker in self._workers if worker.watch and worker.seconds > _PATIENCE]
        self._page.busy.setText(f"Updating… {watches[0].done / max(watches[0].total, 1):.0%}" if watches else "")

    def _catch_up(self) -> None:
        if self._is_behind:
            self.refresh()

    def _pick(self, split: Split, index: int) -> None:
        self._has_picked, sample = True, self._stage.sample
        if not (sample and sample.split is split and sample.index == index):
            self._stage.show_sample(Sample(split, index))

    def _select(self, layer: str | None) -> None:
        self._document.select([layer] if layer else [])

    def _abandon(self) -> None:
        for worker in self._workers:
            worker.abandon()
        self._show_progress()

    def _forget(self) -> None:
        self._abandon()
        self.moment, self._projected, self._has_picked = None, None, False
        self.boxes.forget()
        self._page.show_notice(_WORKING)
        self.refresh()
