"""Data sets in NumPy's files: a .npz file, or .npy files named as its arrays would be."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.data.labels import as_text
from layerloom.core.data.raw import INPUT, TARGET, NamedSplit, RawArray, RawData, RawInputs, RawSplit, SplitName
from layerloom.core.data.readers.npy_files import NpyFiles, is_zip, npy_files_in
from layerloom.core.formats.numpy_files import NumpyFile
from layerloom.core.wording import list_some

_SPLIT_WORDS: Mapping[SplitName, tuple[str, ...]] = {
    "train": ("train", ""),
    "validation": ("val", "valid", "validation"),
    "test": ("test",),
}
_X_WORDS, _Y_WORDS = ("x", "images", "inputs", "features", "data"), ("y", "labels", "targets", "target")
_CLASS_NAMES = "class_names"
_ANY_SPLIT = "|".join(word for words in _SPLIT_WORDS.values() for word in words if word)
# x_left, x_left_train or x_train_left
_NAMED = re.compile(
    f"(?P<side>[xy])_((?P<before>{_ANY_SPLIT})_)?(?P<name>.+?)(_(?P<after>{_ANY_SPLIT}))?", re.IGNORECASE
)


def accepts(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in (".npz", ".npy")
    names = [file.stem for file in npy_files_in(path)]
    return any(_find(names, _X_WORDS, split) for split in _SPLIT_WORDS)


def read(path: Path) -> RawData:
    with _opened(path, with_partners=True) as file:
        found = {split: _find_split(file.names, split) for split in _SPLIT_WORDS}
        used = {name for pair in found.values() for names in pair for name in names.values()}
        # Beside other arrays, inputs with no target are more likely a slip in a name than data for an autoencoder.
        labelled = any(y for _, y in found.values()) or len(used) < len(file.names)
        usable = {split: (x, y) for split, (x, y) in found.items() if x and (y or not labelled)}
        if not usable or ("train" not in usable and found["train"][0]):
            raise DataError(
                f"{path}: a data set needs the arrays x and y, or x_train, y_train, x_test and y_test, "
                f"but this file has {_contents(file)}. Save it with numpy.savez(file, x=samples, y=targets)."
            )
        used = {name for pair in usable.values() for names in pair for name in names.values()}
        targets = next(iter(usable.values()))[1]
        listed = {key: name for key in targets if (name := _find_class_names(file.names, key, len(targets)))}
        classes = {key: _class_names(file, name) for key, name in listed.items()}

        def raw(name: str, class_names: tuple[str, ...] | None = None) -> RawArray:
            return RawArray(file.read(name), _place(file, name), class_names)

        splits = {
            split: NamedSplit({key: raw(x[key]) for key in x}, {key: raw(y[key], classes.get(key)) for key in y})
            for split, (x, y) in usable.items()
        }
        unused = [name for name in file.names if name not in used and name not in listed.values()]
        problems = [DataProblem(_place(file, name), "Not used: it is not one of an x and y pair.") for name in unused]
        if any((list(x), list(y)) != ([INPUT], [TARGET]) for x, y in usable.values()):
            return RawData(str(path), {}, problems=tuple(problems), named=splits)
        pairs = {name: (split.inputs[INPUT], split.targets[TARGET]) for name, split in splits.items()}
        plain = {name: RawSplit(x.array, y.array, x.place, y.place) for name, (x, y) in pairs.items()}
        return RawData(str(path), plain, classes.get(TARGET), tuple(problems))


def read_inputs(path: Path, names: Sequence[str]) -> RawInputs:
    with _opened(path, with_partners=False) as file:
        if all(name in file.names for name in names):
            return RawInputs(tuple(file.read(name) for name in names))
        if len(names) == len(file.names) == 1:
            return RawInputs((file.read(file.names[0]),))
        found = []
        for split in _SPLIT_WORDS:
            inputs = _find_split(file.names, split)[0]
            if all(name in inputs for name in names):
                found.append([inputs[name] for name in names])
            elif len(inputs) == len(names) == 1:
                found.append(list(inputs.values()))
        if not found and len(names) > 1:
            raise DataError(f"{path}: the network needs the arrays {list_some(names)}, but it has {_contents(file)}.")
        if not found:
            raise DataError(f"{path}: the samples must be in an array named x, but it has {_contents(file)}.")
        note = DataProblem(str(path), f"It has several splits; the predictions are for {list_some(found[-1])}.")
        return RawInputs(tuple(map(file.read, found[-1])), (note,) if len(found) > 1 else ())


def _opened(path: Path, with_partners: bool) -> NumpyFile | NpyFiles:
    """`with_partners` takes x.npy to mean y.npy beside it too, and the other splits."""
    if path.is_dir():
        return NpyFiles(path, npy_files_in(path))
    if is_zip(path):
        return NumpyFile(path, DataError)
    beside = {file.stem: file for file in npy_files_in(path.parent)} if with_partners else {}
    sides = [[_find(list(beside), words, split) for split in _SPLIT_WORDS] for words in (_X_WORDS, _Y_WORDS)]
    if path.stem not in (*sides[0], *sides[1]) or not all(map(any, sides)):
        return NpyFiles(path, [path])
    return NpyFiles(path, [beside[name] for name in (*sides[0], *sides[1], _CLASS_NAMES) if name in beside])


def _place(file: NumpyFile | NpyFiles, name: str) -> str:
    return str(file.files[name]) if isinstance(file, NpyFiles) else f"{file.path}, {name}"


def _find_split(names: Sequence[str], split: SplitName) -> tuple[dict[str, str], dict[str, str]]:
    """The file's names for the split's inputs and targets. Where there is a plain x, no x_NAME counts; likewise y."""
    if names == [""]:
        return {INPUT: ""} if split == "train" else {}, {}

    def side(key: str, words: Sequence[str]) -> dict[str, str]:
        if any(_find(names, words, each) for each in _SPLIT_WORDS):
            return {key: plain} if (plain := _find(names, words, split)) else {}
        matches = (_NAMED.fullmatch(name) for name in names)
        return {
            match["name"]: match.string
            for match in matches
            if match and match["side"].lower() == key
            if (match["before"] or match["after"] or "").lower() in _SPLIT_WORDS[split]
        }

    return side(INPUT, _X_WORDS), side(TARGET, _Y_WORDS)


def _find_class_names(names: Sequence[str], target: str, targets: int) -> str | None:
    spellings = [f"{_CLASS_NAMES}_{target}", *([_CLASS_NAMES] if targets == 1 else [])]
    return next((name for name in spellings if name in names), None)


def _find(names: Sequence[str], words: Sequence[str], split: SplitName) -> str | None:
    """The array that is named like x_train, X_train or train_images."""
    by_spelling = {name.lower(): name for name in names}
    for part in _SPLIT_WORDS[split]:
        for word in words:
            for spelling in (f"{word}_{part}", f"{part}_{word}"):
                if found := by_spelling.get(spelling.strip("_")):
                    return found
    return None


def _contents(file: NumpyFile | NpyFiles) -> str:
    return "one unnamed array" if file.names == [""] else list_some(file.names) or "no arrays"


def _class_names(file: NumpyFile | NpyFiles, name: str) -> tuple[str, ...] | None:
    place = _place(file, name)
    names = tuple(as_text(file.read(name), place))
    if len(set(names)) < len(names):
        raise DataError(f"{place}: two classes have the same name.")
    return names or None
