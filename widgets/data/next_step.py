"""Whether the network suits the data, how long it would take, and the button for what comes next."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.templates import describe_template, propose_template
from layerloom.core.templates.pacing import epoch_seconds
from layerloom.core.templates.proposal import suits, templates_for
from layerloom.core.transfer.adapting import scaling_node
from layerloom.core.transfer.prefix import epoch_shares
from layerloom.core.wording import counted
from layerloom.widgets.data.controls import Strip, button
from layerloom.widgets.data.state import rough_time, why_unsuited
from layerloom.widgets.editable import Editable
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import icon

FIT_HELP = "Sets the input's shape, the last layer's size and the loss to suit the data, or proposes another network."
PRETRAINED_HELP = "Starts from ResNet-18 as trained on a million photographs. It learns best from few pictures."


class NextStep(Strip):
    template_wanted = Signal(str)

    def __init__(self, document: Editable) -> None:
        self.other_button = button("Other network", "Draws a template to suit this data. Undo brings yours back.")
        self.fit_button = button("Fit the network to the data", FIT_HELP)
        self.train_button = button("Train", "Starts training, and shows the network as it learns.")
        self.pretrained_button = button("Start from pretrained…", PRETRAINED_HELP, "school-outline")
        super().__init__("", self.pretrained_button, self.other_button, self.fit_button, self.train_button)
        self._document = document
        for primary, name in ((self.fit_button, "mdi6.auto-fix"), (self.train_button, "mdi6.play")):
            primary.setProperty("role", "primary")
            primary.setIcon(icon(name, "on_accent"))
        self.menu = QMenu(self, toolTipsVisible=True)
        self.other_button.setMenu(self.menu)
        self.menu.aboutToShow.connect(self._list_templates)
        self.menu.triggered.connect(self._ask_for_template)

    def refresh(self, template: str | None) -> None:
        """`template` names the network, if it is one that was drawn for the data."""
        data, analysis, training = self._document.dataset, self._document.analysis, self._document.project.training
        if data is None:
            self.say("")
            return
        ready = suits(analysis, data.schema)
        has_pictures = isinstance(data.schema.inputs[0].media, PictureFormat) and bool(data.schema.targets)
        self.pretrained_button.setVisible(has_pictures and not (ready and scaling_node(analysis.graph)))
        self.train_button.setVisible(ready)
        self.fit_button.setVisible(not ready)
        if not ready:
            self.say(f"The network can't train on this data yet. {why_unsuited(analysis)}")
            return
        seconds = epoch_seconds(analysis, training, len(data.train))
        start = f"The network “{template}” was drawn for this data" if template else "The network fits this data"
        first, later = (seconds * share for share in epoch_shares(analysis, training))
        text = (
            f"{start}, and has {counted(analysis.parameters, 'parameter')}. "
            f"{'An' if first == later else 'The first'} epoch should take {rough_time(first)}, "
            f"and the whole run {rough_time(first + later * (training.epochs - 1))}."
        )
        if not data.schema.targets:
            text += " With no labels it only learns to rebuild its input."
        self.say(text)

    def _list_templates(self) -> None:
        self.menu.clear()
        if data := self._document.dataset:
            proposed = propose_template(data.schema)
            for name in templates_for(data.schema):
                action = self.menu.addAction(f"{name} (proposed)" if name == proposed else name)
                action.setData(name)
                action.setToolTip(plain_tip(describe_template(name)))

    def _ask_for_template(self, action: QAction) -> None:
        self.template_wanted.emit(action.data())
