"""The open project's file, which another window or a command may change."""

from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from layerloom.app.window.document import Document
from layerloom.core.formats.atomic import write_bytes, writing
from layerloom.core.formats.versions import ABSENT, UNREADABLE, version_of, write_beside, write_over
from layerloom.core.model import writer_of

_SETTLING_MS = 200


class FileOnDisk(QObject):
    """`version` is the one that the document set out from. `changed` says that `has_changed` has."""

    changed = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._path: Path | None = None
        self._overruled: str | None = None
        self._watcher: QFileSystemWatcher | None = None
        self.version = ABSENT
        self.has_changed = False
        self._soon = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._soon.timeout.connect(self.look)
        document.replaced.connect(self._start_afresh)
        document.file_changed.connect(self._follow)

    def set_out_from(self, version: str) -> None:
        self.version, self._overruled = version, None
        self.look()

    def overrule(self) -> None:
        """The next save may replace what is there now, after putting it aside."""
        if self._path:
            self._overruled = version_of(self._path)
            self._document.mark_unsaved()
            self.look()

    def save_to(self, path: Path) -> Path | None:
        """Raises `ChangedError` rather than replace a change that nobody has seen. Says where one was put aside."""
        write, aside = writer_of(self._document.model()), list[Path]()
        is_own = self._path is not None and self._path.resolve() == path.resolve()
        overruled = self._overruled if is_own else None

        def put_aside_and_write(target: Path) -> None:
            if overruled not in (None, self.version) and target.exists():
                with writing(target):
                    theirs = target.read_bytes()
                aside.append(write_beside(target, "other version", lambda spare: write_bytes(spare, theirs)))
                self.version = overruled or ABSENT  # if the rest fails, one such copy is enough
            write(target)

        version = write_over(path, put_aside_and_write, overruled or self.version if is_own else None)
        self._document.mark_saved(path)
        self.set_out_from(version)
        return aside[0] if aside else None

    def look(self) -> None:
        """A file that has gone is no conflict: saving makes it again."""
        now = version_of(self._path) if self._path else ABSENT
        if self._path and now:
            self._watch(str(self._path))
        has_changed = now not in (ABSENT, UNREADABLE, self.version, self._overruled)
        if has_changed != self.has_changed:
            self.has_changed = has_changed
            self.changed.emit()

    def _start_afresh(self) -> None:
        self._path = self._document.path
        self.set_out_from(version_of(self._path) if self._path else ABSENT)

    def _follow(self) -> None:
        if self._document.path != self._path:
            self._start_afresh()

    def _watch(self, name: str) -> None:
        if self._watcher is None:
            self._watcher = QFileSystemWatcher(self)
            self._watcher.fileChanged.connect(self._look_soon)
            if isinstance(application := QGuiApplication.instance(), QGuiApplication):
                # A network disk tells of no changes, so it looks when the user comes back too.
                application.applicationStateChanged.connect(self._look_soon)
        if watched := self._watcher.files():  # the system watches the file that was replaced, not its name
            self._watcher.removePaths(watched)
        self._watcher.addPath(name)

    def _look_soon(self) -> None:
        self._soon.start()
