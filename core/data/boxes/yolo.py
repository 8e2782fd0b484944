"""YOLO text: a file for each picture, with a line for each box. Its class, centre and size are numbers."""

import re
from dataclasses import dataclass, field

from layerloom.core.data.boxes.folder import BoxFolder, folder_split, in_turn, sampled, stem_of
from layerloom.core.data.boxes.labelling import Box, Corners, Labelling, Labels, box_round, number_in
from layerloom.core.data.boxes.markup import parsed_yaml
from layerloom.core.data.boxes.splits import is_list, listed_pictures
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.arrangement import split_named
from layerloom.core.data.media.decoding import Unusable
from layerloom.core.data.raw import SplitName

YAML_SUFFIXES = (".yaml", ".yml")

_NAME_FILES = ("classes", "labels", "names", "classnames", "class_names")
# A fraction may reach a little past the picture's edge. A number of pixels is far beyond this.
_LARGEST_FRACTION = 2
_DEEPEST_PATH = 32


@dataclass(frozen=True)
class _Description:
    """What a data.yaml says."""

    file: str = ""
    names: dict[int, str] = field(default_factory=dict)
    splits: dict[SplitName, list[str]] = field(default_factory=dict)
    has_keypoints: bool = False


def read(folder: BoxFolder, chosen: str | None = None) -> Labelling | None:
    """`chosen` is the YAML file to go by, if the user picked one."""
    texts = folder.files(".txt")
    heads = [head for file in sampled(list(filter(folder.has_namesake, texts))) if (head := folder.head(file).strip())]
    if 2 * sum(map(_starts_with_a_box, heads)) < max(1, len(heads)):
        return None
    labelling = Labelling("YOLO text", relative=True)
    description = _description(folder, [chosen] if chosen else folder.files(*YAML_SUFFIXES))
    lists = _name_lists(folder, texts)
    if not (description.names or lists):
        message = "The classes have only numbers. To name them, add classes.txt, with a name on each line."
        labelling.remarks.append(DataProblem(folder.listing.root, message))
    labelling.declared += (description.names or next(iter(lists.values()), {})).values()
    for file in in_turn(texts):
        if not (folder.has_namesake(file) or _starts_with_a_box(folder.head(file))):
            continue
        if picture := folder.claim(labelling, file, folder.namesakes(file)):
            names = description.names or _nearest_list(lists, file)
            try:
                boxes = _boxes(folder, labelling, file, picture, names, description.has_keypoints)
                folder.keep(labelling, Labels(picture, file, boxes))
            except Unusable as fault:
                folder.refuse(labelling, file, [picture], fault)
    _place_in_splits(folder, labelling, description)
    return labelling


def _starts_with_a_box(head: bytes) -> bool:
    lines = (line.split() for line in head.decode("ascii", "ignore").splitlines()[:5])
    return any(len(words) >= 5 and None not in map(number_in, words[:5]) for words in lines)


def _boxes(
    folder: BoxFolder, labelling: Labelling, file: str, picture: str, names: dict[int, str], has_keypoints: bool
) -> list[Box]:
    boxes, faults = [], []
    for number, line in enumerate(folder.text(file).splitlines(), 1):
        if words := line.partition("#")[0].split():
            try:
                boxes.append(Box(_class_of(words[0], names), _corners(words[1:], has_keypoints), f"line {number}"))
            except Unusable as fault:
                faults.append((number, fault))
    if faults and not boxes:
        raise Unusable(f"no line can be used. In line {faults[0][0]}, {faults[0][1]}")
    for number, cause in faults:
        where = f"{folder.path_of(file)}, line {number}"
        labelling.faults.add(where, f"The box is left out, because {cause}.", folder.path_of(picture))
    return boxes


def _class_of(word: str, names: dict[int, str]) -> str:
    number = number_in(word)
    if number is None or number < 0 or not number.is_integer():
        raise Unusable("the class must be a whole number from 0")
    if names and int(number) not in names:
        raise Unusable(f"the class {number:.0f} is not among the {len(names):,} that are named, counting from 0")
    return names.get(int(number), f"{number:.0f}")


def _corners(words: list[str], has_keypoints: bool) -> Corners:
    """A fifth number is a confidence. More are the points of an outline, unless they are said to be keypoints."""
    numbers = [number for word in words if (number := number_in(word)) is not None]
    is_outline = len(words) > 5 and not has_keypoints
    if len(numbers) < max(4, len(words)) or (is_outline and len(numbers) % 2):
        raise Unusable("the class must be followed by four numbers: the centre's x and y, the width and the height")
    if max(map(abs, numbers if is_outline else numbers[:4])) > _LARGEST_FRACTION:
        raise Unusable("its numbers lie far outside the frame: they must be fractions of the picture's size")
    if is_outline:
        return box_round(numbers[::2], numbers[1::2])
    x, y, width, height = numbers[:4]
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _name_lists(folder: BoxFolder, texts: list[str]) -> dict[str, dict[int, str]]:
    """By folder. A labelling tool leaves one in each folder that it saves to, and their orders may differ."""
    named = [file for file in texts if stem_of(file).lower().lstrip("_") in _NAME_FILES]
    lists: dict[str, dict[int, str]] = {}
    named.sort(key=lambda file: "class" not in stem_of(file).lower())
    for file in named + folder.files(".names", ".labels"):
        lines = folder.needed_text(file).strip().splitlines()
        if lines and not folder.has_namesake(file):
            names = {number: line.strip() for number, line in enumerate(lines) if line.strip()}
            lists.setdefault(file[: file.rfind("/") + 1], names)
    return lists


def _nearest_list(lists: dict[str, dict[int, str]], file: str) -> dict[int, str]:
    above = max(filter(file.startswith, lists), key=len, default=None)
    return next(iter(lists.values()), {}) if above is None else lists[above]


def _description(folder: BoxFolder, files: list[str]) -> _Description:
    for file in sorted(files, key=lambda file: (file.count("/"), stem_of(file).lower() != "data")):
        if b"names" not in folder.head(file, 1 << 16):
            continue
        document = parsed_yaml(folder, file)
        if not (isinstance(document, dict) and "names" in document):
            continue
        given = document["names"]
        names = dict(enumerate(given)) if isinstance(given, list) else given if isinstance(given, dict) else {}
        if not names or not all(re.fullmatch(r"\d{1,9}", str(key)) and isinstance(names[key], str) for key in names):
            raise DataError(f"{folder.path_of(file)}: “names” must list the classes, or give each number a name.")
        given_splits = {split: value for key, value in document.items() if (split := split_named(str(key)))}
        splits = {
            split: [each for each in (value if isinstance(value, list) else [value]) if each and isinstance(each, str)]
            for split, value in given_splits.items()
        }
        return _Description(
            file, {int(key): name for key, name in names.items() if name}, splits, "kpt_shape" in document
        )
    return _Description()


def _place_in_splits(folder: BoxFolder, labelling: Labelling, description: _Description) -> None:
    """Paths are often from another computer, so only their ends are matched. Training has the first claim."""
    known = {*folder.listing.folders, *folder.files(".txt")}
    home = description.file[: description.file.rfind("/") + 1]
    for split in sorted(description.splits, key=lambda split: split != "train"):
        for path in dict.fromkeys(description.splits[split]):
            parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")][
                -_DEEPEST_PATH:
            ]
            ends = (home + "/".join(parts[first:]) for first in range(len(parts)))
            if (place := next(filter(known.__contains__, ends), None)) is None:
                continue
            is_folder, is_read_later = place in folder.listing.folders, is_list(folder, place)
            if is_folder:
                pictures = [picture for picture in folder.pictures if picture.startswith(f"{place}/")]
            else:
                pictures = listed_pictures(folder, place, Labelling("") if is_read_later else labelling)
            _add_backgrounds(folder, labelling, pictures)
            for picture in () if is_read_later else pictures:
                if (labels := labelling.pictures.get(picture)) and not labels.split:
                    # “train: images” must not swallow images/val.
                    labels.split = (folder_split(picture.removeprefix(place)) if is_folder else None) or split


def _add_backgrounds(folder: BoxFolder, labelling: Labelling, pictures: list[str]) -> None:
    """To Ultralytics, a split's picture with no label file shows nothing. If most have none, the labels are lacking."""
    meant = {picture for file in folder.files(".txt") for picture in folder.namesakes(file)}
    stems = {picture.rpartition(".")[0] for picture in meant}
    by_folder: dict[str, list[str]] = {}
    for picture in pictures:
        by_folder.setdefault(picture.rpartition("/")[0], []).append(picture)
    for own in by_folder.values():
        bare = [picture for picture in own if picture.rpartition(".")[0] not in stems]
        for picture in bare if 2 * len(bare) <= len(own) else ():
            labelling.pictures.setdefault(picture, Labels(picture, picture, []))
            labelling.backgrounds.add(picture)
