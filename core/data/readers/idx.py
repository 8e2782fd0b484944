"""Data sets laid out like MNIST: pairs of IDX files in a folder."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.listing import files_with
from layerloom.core.data.raw import RawData, RawInputs, RawSplit, SplitName
from layerloom.core.data.readers.idx_file import read_idx
from layerloom.core.wording import list_some

_NAME = re.compile(
    r"(?!\.)(?P<set>.*?)(?:(?P<split>train|t10k|test|val)[-._])?(?P<role>images|labels)[-._]idx\d[-._][a-z]+(?:\.gz)?",
    re.IGNORECASE,
)
_ANY_IDX_NAME = re.compile(r"[-._]idx\d?(?:[-._]|$)", re.IGNORECASE)
_SPLITS: Mapping[str, SplitName] = {"train": "train", "": "train", "val": "validation", "t10k": "test", "test": "test"}


def accepts(path: Path) -> bool:
    return bool(_named_files(path)) if path.is_dir() else bool(_ANY_IDX_NAME.search(path.name))


def read(path: Path) -> RawData:
    splits: dict[SplitName, RawSplit] = {}
    problems: list[DataProblem] = []
    for split, pair in _pairs(path).items():
        if len(pair) == 1:
            ((role, lone),) = pair.items()
            missing = f"There is no file of {'labels' if role == 'images' else 'images'} beside it"
            if split == "train" or not splits:
                raise DataError(f"{lone}: {missing.lower()}. A data set needs both.")
            problems.append(DataProblem(str(lone), f"{missing}, so it is not used."))
            continue
        images, labels = read_idx(pair["images"]), read_idx(pair["labels"])
        if images.promised != labels.promised:
            raise DataError(
                f"{pair['images']} has {images.promised} samples, but {pair['labels'].name} has {labels.promised}, "
                "so they don't belong together."
            )
        count = min(len(images.array), len(labels.array))
        splits[split] = RawSplit(images.array[:count], labels.array[:count], str(pair["images"]), str(pair["labels"]))
        problems += [*images.problems, *labels.problems]
    return RawData(str(path), splits, problems=tuple(problems))


def read_inputs(path: Path, names: Sequence[str]) -> RawInputs:
    if len(names) > 1:
        raise DataError(
            f"{path}: an IDX file feeds one input, but the network has {list_some(names)}. Use a .npz file."
        )
    notes = []
    if path.is_dir():
        images = [pair["images"] for pair in _pairs(path).values() if "images" in pair]
        if not images:
            raise DataError(f"{path}: the folder has labels but no images.")
        if len(images) > 1:
            notes.append(DataProblem(str(path), f"It has several splits; the predictions are for {images[-1].name}."))
        path = images[-1]
    file = read_idx(path)
    return RawInputs((file.array,), (*notes, *file.problems))


def _named_files(folder: Path) -> dict[Path, re.Match[str]]:
    """The folder's IDX files; failing that, those in its folder “raw”, where torchvision keeps them."""
    found = {file: match for file in files_with("idx", folder) if (match := _NAME.fullmatch(file.name))}
    return _named_files(folder / "raw") if not found and (folder / "raw").is_dir() else found


def _pairs(path: Path) -> dict[SplitName, dict[str, Path]]:
    """The files by split, training first, and then by role."""
    files = _named_files(path if path.is_dir() else path.parent)
    if not path.is_dir():
        if not (chosen := _NAME.fullmatch(path.name)):
            raise DataError(
                f"{path}: its labels can't be found by its name. "
                "Name the pair like train-images-idx3-ubyte and train-labels-idx1-ubyte."
            )
        files = {file: match for file, match in files.items() if match["set"].lower() == chosen["set"].lower()}
    sets = sorted({match["set"].lower() for match in files.values()})
    if len(sets) > 1:
        listed = list_some([f"{name}*" for name in sets])
        raise DataError(f"{path}: the folder holds several data sets ({listed}). Choose a file of the one you want.")
    pairs: dict[SplitName, dict[str, Path]] = {split: {} for split in _SPLITS.values()}
    # Where a file is there twice, the one that was chosen wins, and then the unpacked one.
    for file in sorted(files, key=lambda file: (file.name != path.name, file.suffix.lower() == ".gz", file.name)):
        match = files[file]
        pairs[_SPLITS[(match["split"] or "").lower()]].setdefault(match["role"].lower(), file)
    return {split: pair for split, pair in pairs.items() if pair}
