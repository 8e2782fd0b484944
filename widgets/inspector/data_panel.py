"""A few lines on the data, and the way to the Data page."""

from dataclasses import dataclass, replace
from typing import Annotated

from PySide6.QtWidgets import QProgressBar

from layerloom.core.settings import Configurable, Setting
from layerloom.core.templates.proposal import suits
from layerloom.core.wording import counted
from layerloom.widgets.data.controls import button
from layerloom.widgets.data.next_step import FIT_HELP
from layerloom.widgets.data.state import DataState, describe, recipe_name, source_name
from layerloom.widgets.editable import Editable
from layerloom.widgets.inspector.form import SettingsForm
from layerloom.widgets.inspector.page import Column, Notices
from layerloom.widgets.text import plain_label, plain_tip

NO_DATA = "No data yet. Drop a folder or a spreadsheet on the window."


@dataclass(frozen=True)
class _Split(Configurable):
    validation: Annotated[
        float,
        Setting(
            "The share of the training samples that is held back, to show how the network does on unseen data.",
            minimum=0,
            below=1,
            label="Validation share",
        ),
    ] = 0.1


class DataPanel(Column):
    """Whoever loads the data reports through `show_state`."""

    def __init__(self, document: Editable) -> None:
        super().__init__()
        self._document = document
        self._state = DataState()
        self.source = plain_label()
        self.summary = plain_label(role="muted")
        self.busy = QProgressBar(minimum=0, maximum=0, textVisible=False)
        self.busy.setAccessibleName("Loading the data")
        self.busy.setFixedHeight(6)
        self.problems = Notices()
        self.page_button = button("See or change the data", "Opens the Data page.", "database-outline")
        self.fit_button = button("Fit the network to the data", FIT_HELP, "auto-fix")
        self.split = SettingsForm(_Split())
        self.add(self.source, self.busy, self.summary, self.problems, self.page_button, self.fit_button, self.split)
        self.split.changed.connect(self._change_split)
        self.refresh()

    def show_state(self, state: DataState) -> None:
        self._state = state
        self.refresh()

    def refresh(self) -> None:
        recipe, data, state = self._document.project.data, self._document.dataset, self._state
        if state.loading:
            self.source.setText(f"Loading {source_name(state.loading)}…")
        else:
            self.source.setText(recipe_name(recipe) if recipe else NO_DATA)
        self.source.setToolTip(plain_tip(recipe.source) if recipe else "")
        self.busy.setVisible(bool(state.loading))
        self.summary.setText("\n".join(describe(data)) if data else "")
        self.summary.setVisible(data is not None)
        if data and data.problems:
            self.problems.show_notices(
                [(f"The audit found {counted(len(data.problems), 'thing')} to check.", "advice")]
            )
        elif state.absence:
            self.problems.show_notices([(state.absence, "advice")])
        else:
            self.problems.show_notices([(state.failure, "error")] if state.failure and not data else [])
        self.fit_button.setVisible(data is not None and not suits(self._document.analysis, data.schema))
        self.split.setEnabled(recipe is not None)
        self.split.show_settings(_Split(recipe.validation) if recipe else _Split())

    def _change_split(self, split: _Split, label: str) -> None:
        project = self._document.project
        if project.data:
            self._document.edit(replace(project, data=replace(project.data, validation=split.validation)), label)
