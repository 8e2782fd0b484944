"""Where runs are kept, and making, copying and deleting their folders. A run is there whole, or not at all."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path

from layerloom.core.errors import LayerloomError
from layerloom.core.formats.atomic import is_litter, link_or_copy, put_in_place, writing
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project.project_file import write_project
from layerloom.core.runs.lock import LOCK_FILE, FolderLock
from layerloom.core.runs.reading import PROJECT, Run, list_runs, numbered_folders, runs_folder, trial_of
from layerloom.core.user_folders import user_data_folder


def user_runs_folder() -> Path:
    return user_data_folder() / "runs"


def folders_for(project_path: Path) -> tuple[Path, Path]:
    """Beside the project, and in the user's data folder for when that can't be written."""
    key = hashlib.sha256(os.fsencode(os.path.realpath(project_path))).hexdigest()[:16]
    return runs_folder(project_path), user_runs_folder() / f"project-{key}"


def last_run(project_path: Path) -> Run | None:
    """Of two that began together, the second is a copy that went on where the first couldn't.

    A sweep's runs don't count, since only their sweep can go on with them.
    """
    own = ((run for run in reversed(list_runs(folder)) if not trial_of(run)) for folder in folders_for(project_path))
    ends = [run for runs in own if (run := next(runs, None))]
    if len(ends) == 2:
        return max(reversed(ends), key=lambda run: run.record().started)
    return ends[0] if ends else None


def next_number(folders: Iterable[Path], prefix: str = "") -> int:
    return 1 + max((number for folder in folders for number in numbered_folders(folder, prefix)), default=0)


def add_folder(folder: Path, fill: Callable[[Path], object], prefix: str = "", least: int = 1) -> Path:
    """`fill` writes the files into a draft, which then takes the next number, or `least` if that is higher."""
    draft = folder / f".new-{secrets.token_hex(4)}"
    try:
        with writing(folder):
            _clear_litter(folder)
            draft.mkdir(parents=True)
            fill(draft)
            return _number(draft, prefix, least)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def copy_run(run: Run, *folders: Path) -> Run:
    """Into the first folder that can take it. It keeps its number, unless the runs there have got further."""

    def fill(draft: Path) -> None:
        shutil.copytree(
            run.folder,
            draft,
            ignore=_not_the_runs_own,
            copy_function=_share_or_copy,
            dirs_exist_ok=True,
        )
        for copied in (draft, *filter(Path.is_dir, draft.iterdir())):
            copied.chmod(copied.stat().st_mode | 0o700)  # the original may be read-only
        with suppress(LayerloomError):  # a damaged run is copied as it is
            write_project(draft / PROJECT, run.project(), {}, {})  # the data's path is relative

    for folder in folders[:-1]:
        with suppress(FileError):
            return Run(add_folder(folder, fill, least=run.number))
    return Run(add_folder(folders[-1], fill, least=run.number))


def delete_run(run: Run) -> None:
    """Raises `BusyError` if it is being trained."""
    delete_folder(run.folder)


def delete_folder(folder: Path) -> None:
    gone = folder.with_name(f".old-{secrets.token_hex(4)}")
    with writing(folder):
        with closing(FolderLock(folder)):
            pass  # Windows renames no folder that has an open file
        put_in_place(folder, gone)
    shutil.rmtree(gone, ignore_errors=True)


def _not_the_runs_own(folder: str, names: list[str]) -> list[str]:
    """In a stranger's run, a link could bring in a private file, and a pipe would never end."""

    def is_own(path: Path) -> bool:
        return not path.is_symlink() and (path.is_file() or path.is_dir())

    return [name for name in names if name.startswith(".") or name == LOCK_FILE or not is_own(Path(folder, name))]


def _share_or_copy(source: str, target: str) -> None:
    """Two runs can share the large files. The figures grow in place."""
    copy = link_or_copy if source.endswith(".npz") and os.access(source, os.W_OK) else shutil.copyfile
    copy(Path(source), Path(target))


def _clear_litter(folder: Path) -> None:
    """What a process that was killed left half made, or half deleted."""
    for litter in filter(is_litter, [*folder.glob(".new-*"), *folder.glob(".old-*")]):
        shutil.rmtree(litter, ignore_errors=True)


def _number(draft: Path, prefix: str, least: int) -> Path:
    while True:
        numbered = draft.with_name(f"{prefix}{max(least, next_number([draft.parent], prefix)):04}")
        try:
            return draft.rename(numbered)
        except OSError:
            # Go on only if another process has just taken the number.
            if not numbered.exists():
                raise
