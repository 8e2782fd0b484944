"""The questions that the window asks. All their text is plain, since it may quote a file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

Role = QMessageBox.ButtonRole
CANCEL = "Cancel"


class Dialogs:
    """File dialogs open in `folder`, which follows the user's last choice. `kinds` maps suffixes to their names."""

    def __init__(self, parent: QWidget) -> None:
        self._parent = parent
        documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
        self.folder = documents if documents.is_dir() else Path.home()

    def ask(
        self,
        question: str,
        explanation: str,
        answers: Mapping[str, Role],
        icon: QMessageBox.Icon = QMessageBox.Icon.Question,
        details: str = "",
    ) -> str:
        """The answer that was clicked. Enter gives the first that destroys nothing, and Escape the last."""
        box = QMessageBox(icon, "Layerloom", "", parent=self._parent)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"{question}\n\n{explanation}".strip())
        box.setDetailedText(details)
        buttons = {answer: box.addButton(answer, role) for answer, role in answers.items()}
        last = list(answers)[-1]
        safe = next((answer for answer, role in answers.items() if role != Role.DestructiveRole), last)
        box.setDefaultButton(buttons[safe])
        box.setEscapeButton(buttons[last])
        box.exec()
        box.deleteLater()
        return next((answer for answer, button in buttons.items() if button is box.clickedButton()), last)

    def tell(self, heading: str, message: str) -> None:
        self.ask(heading, message, {"OK": Role.AcceptRole}, QMessageBox.Icon.Information)

    def show_error(self, heading: str, message: str, details: str = "") -> None:
        self.ask(heading, message, {"OK": Role.AcceptRole}, QMessageBox.Icon.Warning, details)

    def choose_file(self, title: str, name_filter: str) -> Path | None:
        dialog = QFileDialog(self._parent, title, str(self.folder), f"{name_filter};;All files (*)")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        return self._run(dialog)

    def choose_folder(self, title: str) -> Path | None:
        dialog = QFileDialog(self._parent, title, str(self.folder))
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        return self._run(dialog)

    def choose_destination(self, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
        """A path that ends in one of the suffixes, and that the user agrees to overwrite if it exists."""
        suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
        dialog = QFileDialog(self._parent, title, str(self.folder), ";;".join(suffixes))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(name + next(iter(kinds)))
        path = self._run(dialog)
        if path is None or _has_suffix(path, list(kinds)):
            return path
        # The dialog asked about overwriting only for the name as it was typed.
        path = path.with_name(path.name + suffixes.get(dialog.selectedNameFilter(), next(iter(kinds))))
        answers = {"Replace": Role.DestructiveRole, CANCEL: Role.RejectRole}
        if path.exists() and self.ask(f"“{path.name}” already exists.", "Replace it?", answers) == CANCEL:
            return None
        return path

    def _run(self, dialog: QFileDialog) -> Path | None:
        accepted = dialog.exec()
        dialog.deleteLater()
        if not accepted:
            return None
        path = Path(dialog.selectedFiles()[0])
        self.folder = path.parent
        return path


def _has_suffix(path: Path, suffixes: Sequence[str]) -> bool:
    return path.suffix.lower() in suffixes
