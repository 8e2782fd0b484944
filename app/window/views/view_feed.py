"""Keeps the views up to date with the stage, for a small share of the processor."""

import math
from dataclasses import dataclass, replace
from time import monotonic
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from layerloom.app.window.document import Document
from layerloom.app.window.stage import Sample, Stage
from layerloom.app.window.training.engine_start import EngineStart
from layerloom.app.window.views.artist import Artist
from layerloom.core.data.dataset import Split
from layerloom.core.graph.graph import Graph
from layerloom.widgets.views.focus import main_layer
from layerloom.widgets.views.picture_panel import PicturePanel
from layerloom.widgets.views.scene import STATISTICS, Frame, Scene
from layerloom.widgets.views.training_views import TrainingViews

if TYPE_CHECKING:
    from layerloom.app.window.views.on_canvas import OnCanvas

TRAILING = 0.15  # seconds that slow things wait for a quick frame, whose pass they could share
SLOW_FRAME = 0.25  # seconds. Drawing holds the GIL, so after an edit such a frame waits for a lull
LULL = 1.5


@dataclass
class _Pace:
    """During a run: frames at least `interval` seconds apart, and further if they would take over `share` of a core."""

    interval: float
    share: float
    is_stale: bool = False
    began: float = -math.inf
    costs: tuple[float, float] = (0.0, 0.0)

    @property
    def due(self) -> float:
        # The lesser of two, since the first of anything also lays out a plan.
        return self.began + max(self.interval, min(self.costs) / self.share)


class ViewFeed(QObject):
    """Requests pile up into one, so the views skip moments rather than fall behind. Hidden views cost nothing.

    During a run, pictures are quick, and the canvas, the sample's answer and all statistics are slow.
    """

    def __init__(
        self, document: Document, stage: Stage, views: TrainingViews, engine: EngineStart, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.frames = 0
        self.on_canvas: OnCanvas | None = None
        self._document, self._stage, self._views, self._engine = document, stage, views, engine
        self._quick, self._slow = _Pace(0.06, 0.3), _Pace(0.7, 0.02)
        self._urgent = self._closed = False
        self._chosen: tuple[object, object] = None, None
        self._planning = self._quiet_at = 0.0  # the longest frame since an edit, and when the next may begin
        self._drawn_graph: Graph | None = None
        self._awaiting: list[PicturePanel] = []
        self._artist = Artist(self)
        self._artist.drawn.connect(self._show)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._update)
        for signal in (views.changed, engine.changed, document.selection_changed):
            signal.connect(self.refresh)
        stage.changed.connect(self._stage_changed)
        views.picked.connect(self._pick)
        document.replaced.connect(self._start_afresh)
        document.graph_changed.connect(self._await_lull)

    @property
    def is_up_to_date(self) -> bool:
        return not (self._quick.is_stale or self._slow.is_stale or self._artist.is_busy)

    def refresh(self) -> None:
        """At once, because of something that the user did."""
        self._urgent = True
        self._stage.watch(self, self._is_watched)
        self._go_stale()

    def scene(self) -> Scene:
        """The stage as it is now, with no views yet."""
        document, stage, engine = self._document, self._stage, self._engine
        subject = stage.subject
        split, index = subject.split, self._views.card.number.value() - 1
        if stage.sample:
            split, index = stage.sample.split, stage.sample.index
        # While kernels compile, waiting for the outputs' would hold up the weights' picture too. A run has had its own.
        usable = engine.is_ready and not (engine.is_compiling and stage.shows_document)
        return Scene(
            subject,
            document.project.graph,
            split or None,
            min(index, len(split or ()) - 1),
            main_layer(subject.analysis, document.selection),
            is_of_a_run=not stage.shows_document,
            step=stage.step,
            moments=stage.moments,
            waiting=None if usable else engine.failure or "The outputs appear as soon as the engine is ready.",
            tried=stage.tried,
        )

    def shutdown(self) -> None:
        self._closed = True
        self._soon.stop()
        self._artist.shutdown()

    @property
    def _is_watched(self) -> bool:
        views = self._views
        return (
            views.is_watched
            or any(panel.is_shown for panel in views.enlarged)
            or bool(self.on_canvas and self.on_canvas.is_watched)
        )

    def _stage_changed(self) -> None:
        chosen = self._stage.sample, self._stage.tried
        self._urgent |= not self._stage.is_live or chosen != self._chosen
        self._chosen = chosen
        self._go_stale()

    def _go_stale(self) -> None:
        self._quick.is_stale = self._slow.is_stale = True
        if not self._closed and self._is_watched:
            self._soon.start(0)

    def _start_afresh(self) -> None:
        self._planning = self._quiet_at = 0.0
        self._views.reset()

    def _await_lull(self) -> None:
        if self._stage.shows_document and self._planning > SLOW_FRAME:
            self._quiet_at = monotonic() + LULL

    def _pick(self, point: Split | None) -> None:
        self._stage.show_sample(Sample(point, 0, "Your point") if point else None)

    def _update(self) -> None:
        if self._closed or self._artist.is_busy or not self._is_watched:
            return
        now, quick, slow = monotonic(), self._quick, self._slow
        if now < self._quiet_at and self._stage.shows_document:
            self._soon.start(math.ceil((self._quiet_at - now) * 1000))
            return
        pictures = quick.is_stale and (self._urgent or now >= quick.due)
        rest = slow.is_stale and (self._urgent or now >= slow.due + (0 if pictures else TRAILING))
        self._urgent = False
        for pace, taken in ((quick, pictures), (slow, rest)):
            if taken:
                pace.is_stale, pace.began = False, now
        self._awaiting = [
            panel for panel in self._views.in_sight if rest or (pictures and panel.wish.aspect not in STATISTICS)
        ]
        if self._awaiting or rest:
            self._draw(everything=rest)
        elif quick.is_stale or slow.is_stale:
            due = min(quick.due if quick.is_stale else math.inf, slow.due + TRAILING if slow.is_stale else math.inf)
            self._soon.start(max(1, math.ceil((due - now) * 1000)))

    def _draw(self, *, everything: bool) -> None:
        views, subject, sample = self._views, self._stage.subject, self._stage.sample
        if everything:
            kind = "training" if subject.data and subject.split is subject.data.train else "validation"
            views.card.offer_samples(len(subject.split or ()), kind, sample.title if sample else None)
        scene = replace(self.scene(), views=tuple(panel.wanted for panel in self._awaiting), figures=everything)
        if everything and views.is_watched:
            scene = replace(scene, card=views.card.thumbnail.paper)
        self._artist.draw(self.on_canvas.added_to(scene) if everything and self.on_canvas else scene)

    def _show(self, scene: Scene, frame: Frame) -> None:
        alive = [*self._views.panels, *self._views.enlarged]
        for panel, view, sheet in zip(self._awaiting, scene.views, frame.sheets, strict=True):
            if panel in alive and panel.wish == view.wish:
                panel.show_sheet(sheet)
        self.frames += bool(self._awaiting)
        self._awaiting = []
        if scene.card:
            self._views.card.show_card(frame.card)
        if scene.figures and self.on_canvas:
            self.on_canvas.show(frame)
        pace = self._slow if scene.figures else self._quick
        is_new = scene.graph is not self._drawn_graph
        self._drawn_graph, self._planning = scene.graph, max(frame.seconds, 0.0 if is_new else self._planning)
        pace.costs = pace.costs[1], frame.seconds
        if frame.unfinished:
            self._slow.is_stale = self._urgent = True
        if not self.is_up_to_date:
            self._update()
