"""Keeps the views up to date with the document, or with the run while there is one."""

from PySide6.QtCore import QObject, QTimer

from layerloom.app.window.document import Document
from layerloom.app.window.stage import Stage
from layerloom.app.window.training.engine_start import EngineStart
from layerloom.app.window.views.artist import Artist
from layerloom.core.weights import fitting_weights
from layerloom.widgets.views.focus import default_layer
from layerloom.widgets.views.pictures.kinds import Notice
from layerloom.widgets.views.scene import Frame, Scene, Subject
from layerloom.widgets.views.training_views import TrainingViews


class ViewFeed(QObject):
    """Requests pile up into one, so the views skip moments rather than fall behind. Hidden views cost nothing."""

    def __init__(
        self, document: Document, stage: Stage, views: TrainingViews, engine: EngineStart, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.frames = 0
        self._document, self._views, self._engine = document, views, engine
        self._stage = stage
        self._pictures_stale = self._closed = False
        self._title_of = ""
        self._untrained = False
        self._artist = Artist(self)
        self._artist.drawn.connect(self._show_drawn)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._update)
        for signal in (views.changed, engine.changed, stage.changed, document.selection_changed):
            signal.connect(self.refresh)

    @property
    def is_up_to_date(self) -> bool:
        return not (self._pictures_stale or self._artist.is_busy)

    def refresh(self) -> None:
        self._stage.watch(self, self._views.is_watched)
        self._pictures_stale = True
        self._soon.start()

    def shutdown(self) -> None:
        self._closed = True
        self._artist.shutdown()

    def _update(self) -> None:
        if self._closed or not self._views.is_watched:
            return
        if self._pictures_stale and not self._artist.is_busy:
            self._pictures_stale = False
            self._draw()

    def _draw(self) -> None:
        document, views = self._document, self._views
        subject = self._stage.subject
        layer = document.selection[0] if document.selection else default_layer(subject.analysis)
        graph = document.project.graph if layer and layer in document.project.graph else subject.analysis.graph
        self._title_of = f" of {graph.node(layer).name}" if layer else ""
        split = subject.split
        training = subject.data is not None and split is subject.data.train
        views.outputs.offer_samples(len(split or ()), "training" if training else "validation")
        if reason := self._nothing_to_show(subject, layer):
            self._untrained = False
            views.weights.offer(())
            views.outputs.offer(())
            self._show(Frame(Notice(reason), Notice(reason)))
            return
        assert layer is not None
        declared = subject.analysis.facts[layer].weights
        self._untrained = bool(declared) and layer not in fitting_weights(subject.analysis, subject.weights)
        views.weights.offer([weight.name for weight in declared])
        views.outputs.offer([port.name for port in subject.analysis.graph.node(layer).layer.output_ports])
        scene = Scene(
            subject,
            layer,
            weight=views.weights.choice,
            port=views.outputs.choice,
            sample=views.outputs.sample.value() - 1,
            weights_paper=views.weights.view.paper,
            outputs_paper=views.outputs.view.paper,
            thumbnail_paper=views.outputs.thumbnail.paper,
            most_named_bars=views.outputs.view.text_lines,
        )
        waiting = self._engine.failure or "The outputs appear as soon as the engine is ready."
        # While kernels compile, waiting for the outputs' would hold up the weights' picture too. A run has had its own.
        usable = self._engine.is_ready and not (self._engine.is_compiling and self._stage.shows_document)
        self._artist.draw(scene, None if usable else waiting)

    def _nothing_to_show(self, subject: Subject, layer: str | None) -> str | None:
        if layer is None:
            return "Drag an Input and some layers onto the canvas, and wire them up, to see inside them."
        if not self._stage.shows_document and all(node.id != layer for node in subject.analysis.network):
            return "This layer is not part of the network that is being trained."
        if layer not in subject.analysis.facts:
            problems = subject.analysis.problems_of(layer)
            return problems[0].message if problems else "A layer before this one has a problem. Put that right first."
        return None

    def _show_drawn(self, frame: Frame) -> None:
        self._show(frame)
        if self._pictures_stale:
            self._soon.start()

    def _show(self, frame: Frame) -> None:
        weights, outputs = self._views.weights, self._views.outputs
        weights.title.set_text(f"Weights{self._title_of}{' (untrained)' if self._untrained else ''}")
        outputs.title.set_text(f"Outputs{self._title_of}")
        weights.show_picture(frame.weights)
        self._views.weight_figures.set_text(frame.weight_figures)
        outputs.show_picture(frame.outputs)
        outputs.show_sample(frame.sample)
        self.frames += 1
