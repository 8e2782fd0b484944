"""One picture, with a detector's boxes or its objectness."""

from layerloom.core.formats.csv_rows import Rows
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.results.pane import Chooser, Pane
from layerloom.widgets.views.labels import LiveLabel
from layerloom.widgets.views.picture_view import PictureView
from layerloom.widgets.views.pictures.boxed import ALL_SCALES, Boxed, scale_names
from layerloom.widgets.views.pictures.numbers import rows_of
from layerloom.widgets.views.pictures.paper import Viewport

_TIP = (
    "What to show on the picture. Grad-CAM, saliency and the projection explain one answer for a whole picture, "
    "which a detector doesn't give: the objectness map shows where it sees objects."
)


class PicturePane(Pane):
    def __init__(self) -> None:
        body = Column()
        super().__init__("Boxes", body)
        self.view = PictureView()
        self.showing = Chooser("What to show on the picture", _TIP, 16)
        self.title, self.caption = LiveLabel(bold=True), LiveLabel(small=True)
        self.view.setAccessibleName("The picture. Plus and minus zoom, the arrows move it, and 0 resets it")
        self.add_control(self.title, 1)
        self.add_control(self.showing)
        body.column.setSpacing(2)
        body.column.addWidget(self.view, 1)
        body.add(self.caption)
        self.view.pointed_changed.connect(self._show_caption)
        self.view.double_clicked.connect(self._reset_zoom)

    def offer(self, objective: BoxObjective, *, labelled: bool) -> None:
        scales = scale_names(objective)
        each = [(f"Objectness, {name}", scale) for scale, name in enumerate(scales)]
        maps = [("Objectness, all scales", ALL_SCALES), *each] if len(scales) > 1 else [("Objectness map", 0)]
        self.showing.offer(
            [
                ("Boxes" if objective.classes else "Proposals", ("boxes", 0)),
                *([("Only the mistakes", ("mistakes", 0))] if labelled else []),
                ("Before suppression", ("candidates", 0)),
                *((name, ("objectness", scale)) for name, scale in maps),
            ]
        )

    def show_picture(self, picture: Boxed, title: str) -> None:
        if title != self.title.text():
            self._reset_zoom()
        self.title.set_text(title)
        self.view.show_picture(picture)
        self._show_caption()
        self.show_body()

    def numbers(self) -> Rows:
        return rows_of(self.view.picture)

    def _show_caption(self) -> None:
        self.caption.set_text(self.view.pointed.text if self.view.pointed else self.view.picture.caption)

    def _reset_zoom(self) -> None:
        self.view.show_part(Viewport())
