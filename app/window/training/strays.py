"""The status bar's offers about the runs of projects that were never saved. None is deleted without a yes."""

from functools import partial

from PySide6.QtCore import QObject

from layerloom.app.window.dialogs import Dialogs, Role
from layerloom.app.window.training.library import RunLibrary
from layerloom.app.window.training.past_runs import PastRuns
from layerloom.core.runs.folders import delete_run
from layerloom.core.runs.listing import RunEntry
from layerloom.core.runs.untitled import OLD_DAYS, mark_closed
from layerloom.core.wording import counted
from layerloom.widgets.buttons import tool_button
from layerloom.widgets.theme import icon


class Strays(QObject):
    def __init__(self, library: RunLibrary, past: PastRuns, dialogs: Dialogs, parent: QObject) -> None:
        super().__init__(parent)
        self._library, self._past, self._dialogs = library, past, dialogs
        self.recover = tool_button("Recover an unsaved run…", "Layerloom ended before a project was saved", "lifebuoy")
        self.recover.setProperty("role", "primary")
        self.recover.setIcon(icon("mdi6.lifebuoy", "on_accent"))
        self.clear = tool_button("Clear old runs…", f"Of projects left unsaved over {OLD_DAYS} days ago", "broom")
        self.recover.clicked.connect(self._offer_recovery)
        self.clear.clicked.connect(self._offer_clearing)
        library.changed.connect(self._show_offers)
        self._show_offers()

    @property
    def _crashed(self) -> list[RunEntry]:
        return [entry for entry in self._library.entries if entry.crashed]

    @property
    def _old(self) -> list[RunEntry]:
        return [entry for entry in self._library.entries if entry.is_old]

    def _show_offers(self) -> None:
        self.recover.setVisible(bool(self._crashed))
        self.clear.setVisible(bool(self._old) and not self._crashed)

    def _offer_recovery(self) -> None:
        for entry in self._crashed[:1]:
            step = entry.record.step if entry.record else 0
            explanation = (
                f"Layerloom ended before its project was saved. The network, and its weights at step {step:,}, are "
                "safe. If you put it away, it stays in the Runs panel, under “Runs of unsaved projects”."
            )
            answers = {"Recover": Role.AcceptRole, "Put away": Role.ActionRole, "Later": Role.RejectRole}
            answer = self._dialogs.ask("Recover the unsaved run?", explanation, answers)
            if answer == "Recover":
                self._past.restore(entry, resume=entry.can_resume)
            elif answer == "Put away":
                mark_closed(entry.run.folder.parent)
                self._library.refresh()

    def _offer_clearing(self) -> None:
        old, keep = self._old, f"Keep for {OLD_DAYS} more days"
        explanation = (
            f"Projects that were closed over {OLD_DAYS} days ago left them behind. The Runs panel lists them under "
            "“Runs of unsaved projects”, and can restore them. Their networks, weights and curves would go for good."
        )
        answers = {keep: Role.AcceptRole, "Delete": Role.DestructiveRole, "Later": Role.RejectRole}
        answer = self._dialogs.ask(f"Delete {counted(len(old), 'old run')}?", explanation, answers)
        for entry in old:
            if answer == "Delete":
                self._library.errands.run(partial(delete_run, entry.run))
            elif answer == keep:
                mark_closed(entry.run.folder.parent)
        self._library.refresh()
