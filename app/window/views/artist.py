"""The thread that draws for the views."""

from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.training.wording import explain
from layerloom.app.window.views.drawing import Drawing
from layerloom.widgets.views.pictures.kinds import Notice
from layerloom.widgets.views.scene import Frame, Scene, Sheet

POLL_MS = 10


class Artist(QObject):
    """Draws one scene at a time. `drawn` carries the scene and its Frame, on the window's thread."""

    drawn = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._drawing = Drawing()
        self._thread = ThreadPoolExecutor(1, "Views")
        self._job: tuple[Scene, Future[Frame]] | None = None
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._look_in)

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def draw(self, scene: Scene) -> None:
        self._job = scene, self._thread.submit(self._drawing.draw, scene)
        self._timer.start()

    def shutdown(self) -> None:
        self._timer.stop()
        self._thread.shutdown()
        self._job = None

    def _look_in(self) -> None:
        if self._job is None or not self._job[1].done():
            return
        (scene, job), self._job = self._job, None
        self._timer.stop()
        try:
            frame = job.result()
        except Exception as error:  # a picture that can't be drawn must not end the run
            frame = Frame((Sheet(Notice(explain(error))),) * len(scene.views))
        self.drawn.emit(scene, frame)
