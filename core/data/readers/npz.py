"""Data sets in NumPy's files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from layerloom.core.data.audit import list_some
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.data.labels import as_text
from layerloom.core.data.raw import RawData, RawInputs, RawSplit, SplitName
from layerloom.core.formats.numpy_files import NumpyFile

_SPLIT_WORDS: Mapping[SplitName, tuple[str, ...]] = {
    "train": ("train", ""),
    "validation": ("val", "valid", "validation"),
    "test": ("test",),
}
_X_WORDS, _Y_WORDS = ("x", "images"), ("y", "labels")
_CLASS_NAMES = "class_names"


def accepts(path: Path) -> bool:
    return path.suffix.lower() in (".npz", ".npy") and not path.is_dir()


def read(path: Path) -> RawData:
    with NumpyFile(path, DataError) as file:
        splits: dict[SplitName, RawSplit] = {}
        used: set[str | None] = {_CLASS_NAMES}
        for split in _SPLIT_WORDS:
            x, y = _find(file.names, _X_WORDS, split), _find(file.names, _Y_WORDS, split)
            if x and y:
                splits[split] = RawSplit(file.read(x), file.read(y), f"{path}, {x}", f"{path}, {y}")
                used |= {x, y}
        if not splits or ("train" not in splits and _find(file.names, _X_WORDS, "train")):
            raise DataError(
                f"{path}: a data set needs the arrays x and y, or x_train, y_train, x_test and y_test, "
                f"but this file has {_contents(file)}. Save it with numpy.savez(file, x=samples, y=targets)."
            )
        unused = [name for name in file.names if name not in used]
        problems = [DataProblem(f"{path}, {name}", "Not used: it is not one of an x and y pair.") for name in unused]
        return RawData(str(path), splits, _class_names(file), tuple(problems))


def read_inputs(path: Path, names: Sequence[str]) -> RawInputs:
    with NumpyFile(path, DataError) as file:
        if all(name in file.names for name in names):
            return RawInputs(tuple(file.read(name) for name in names))
        if len(names) > 1:
            raise DataError(f"{path}: the network needs the arrays {list_some(names)}, but it has {_contents(file)}.")
        if len(file.names) == 1:
            return RawInputs((file.read(file.names[0]),))
        found = [name for split in _SPLIT_WORDS if (name := _find(file.names, _X_WORDS, split))]
        if not found:
            raise DataError(f"{path}: the samples must be in an array named x, but it has {_contents(file)}.")
        note = DataProblem(str(path), f"It has several splits; the predictions are for {found[-1]}.")
        return RawInputs((file.read(found[-1]),), (note,) if len(found) > 1 else ())


def _find(names: Sequence[str], words: Sequence[str], split: SplitName) -> str | None:
    """The array that is named like x_train, X_train or train_images."""
    by_spelling = {name.lower(): name for name in names}
    for part in _SPLIT_WORDS[split]:
        for word in words:
            for spelling in (f"{word}_{part}", f"{part}_{word}"):
                if found := by_spelling.get(spelling.strip("_")):
                    return found
    return None


def _contents(file: NumpyFile) -> str:
    return "one unnamed array" if file.names == [""] else list_some(file.names) or "no arrays"


def _class_names(file: NumpyFile) -> tuple[str, ...] | None:
    if _CLASS_NAMES not in file.names:
        return None
    place = f"{file.path}, {_CLASS_NAMES}"
    names = tuple(as_text(file.read(_CLASS_NAMES), place))
    if len(set(names)) < len(names):
        raise DataError(f"{place}: two classes have the same name.")
    return names or None
