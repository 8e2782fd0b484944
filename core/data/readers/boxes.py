"""Folders of pictures with boxes, in the files that labelling tools write."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.audit import merged_message
from layerloom.core.data.boxes import coco, cvat, label_studio, rows, voc, yolo
from layerloom.core.data.boxes.folder import BYTES_JUDGED, BoxFolder
from layerloom.core.data.boxes.geometry import padded, placement
from layerloom.core.data.boxes.labelling import Labelling, Labels
from layerloom.core.data.boxes.placing import Placing
from layerloom.core.data.boxes.sizing import sizer_for
from layerloom.core.data.boxes.splits import groups_from, splits_of
from layerloom.core.data.dataset import DataProblem, Origins
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.formats import PictureFormat, SoundFormat
from layerloom.core.data.media.listing import Listing, list_files
from layerloom.core.data.media.loading import files_problem, load_pictures
from layerloom.core.data.media.wanted import format_of
from layerloom.core.data.raw import INPUT, TARGET, NamedSplit, RawArray, RawData, Request
from layerloom.core.data.readers import folders
from layerloom.core.data.schema import BoxSchema
from layerloom.core.data.spellings import merge_spellings, name_key
from layerloom.core.formats.bounded import require_room
from layerloom.core.wording import counted, quote_some

_Reader: TypeAlias = Callable[[BoxFolder, str], Labelling | None]

_LABEL_SUFFIXES = frozenset((".xml", ".txt", ".json", ".csv"))
_FINGERPRINT_MARK = "boxes-"
_MOST_CLASSES = 20_000
_BYTES_FOR_A_BOX = 80  # five numbers, and the copies made in splitting them
# The files that can stand for a data set: their suffixes, how their first bytes tell them, and their reader.
_DESCRIPTIONS: tuple[tuple[tuple[str, ...], Callable[[bytes], bool], _Reader], ...] = (
    ((".json",), label_studio.looks_like_tasks, label_studio.read),
    ((".json",), coco.looks_like_coco, coco.read),
    ((".xml",), cvat.looks_like_cvat, cvat.read),
    ((".csv",), rows.looks_like_boxes, rows.read),
    (yolo.YAML_SUFFIXES, lambda head: b"names" in head, yolo.read),
)


def accepts(path: Path) -> bool:
    """A data.yaml, or a file that labels many pictures, stands for its data set. A folder is known once listed."""
    return _reader_of(path) is not None


def _reader_of(path: Path) -> _Reader | None:
    kinds = [kind for kind in _DESCRIPTIONS if path.suffix.lower() in kind[0]]
    if not (kinds and path.is_file()):
        return None
    with path.open("rb") as file:
        head = file.read(BYTES_JUDGED).replace(b"\0", b"")
    return next((reader for _, tells, reader in kinds if tells(head)), None)


def home_of(file: Path) -> Path:
    """The folder of the data set that a file describes."""
    folder = file.absolute().parent
    return folder.parent if folder.name.lower() == "annotations" else file.parent


def read(file: Path, request: Request) -> RawData:
    if raw := read_file(file, request):
        return raw
    raise DataError(
        f"{file}: there are no pictures with boxes in {home_of(file)}. Choose the folder that holds them all."
    )


def read_file(file: Path, request: Request) -> RawData | None:
    """None if it gives no boxes for the pictures around it."""
    if (reader := _reader_of(file)) is None:
        return None
    home, joined = home_of(file), request.recipe.joined
    folder = BoxFolder(list_files(home), request.recipe.encoding)
    labelling = reader(folder, file.absolute().relative_to(home.absolute()).as_posix())
    return _read(folder, labelling, request, Path(joined) if joined else None) if labelling else None


def are_wanted(request: Request) -> bool:
    """Another task, a target column or a network that finds no boxes asks for the folder's other labels."""
    recipe, schema = request.recipe, request.schema
    if schema:
        return bool(schema.boxes)
    # A project that was made from the folders' names keeps to them, though label files lie there too.
    read_otherwise = recipe.fingerprint and not recipe.fingerprint.startswith(_FINGERPRINT_MARK)
    by_column = recipe.target or any(choice.role == "target" for choice in recipe.columns)
    return recipe.task == "detection" or not (recipe.task or by_column or read_otherwise)


def read_folder(listing: Listing, request: Request, sheet: Path | None) -> RawData | None:
    """None if it holds no boxes. `sheet` may say which group each picture is in."""
    if not listing.suffixes & _LABEL_SUFFIXES:
        return None
    folder = BoxFolder(listing, request.recipe.encoding)
    found: list[Labelling] = []
    errors = []
    for reader in (voc.read, coco.read, yolo.read, cvat.read, label_studio.read, rows.read) if folder.pictures else ():
        try:
            found += filter(None, [reader(folder)])
        except DataError as error:
            errors.append(error)
    if not found:
        if errors:
            raise errors[0]
        return None
    best = max(found, key=lambda labelling: len(labelling.pictures) - len(labelling.backgrounds))
    others = [f"It has {each.format} labels too, but no more of them." for each in found if each is not best]
    for other in (*others, *map(str, errors)):
        best.remarks.append(DataProblem(listing.root, f"Only its {best.format} labels are used. {other}"))
    return _read(folder, best, request, sheet)


def _read(folder: BoxFolder, labelling: Labelling, request: Request, sheet: Path | None) -> RawData:
    recipe, place = request.recipe, folder.listing.root
    splits = splits_of(folder, labelling)
    pictures = [labelling.pictures[name] for name in folder.pictures if name in splits]
    if not any(labels.boxes for labels in pictures):
        raise _nothing_usable(place, labelling)
    _check_extent(folder, pictures)
    paths = [folder.path_of(labels.picture) for labels in pictures]
    wanted = format_of(request.schema.inputs[0], place) if request.schema else None
    if isinstance(wanted, SoundFormat):
        raise DataError(f"{place}: it holds pictures, but the network takes sounds.")
    sizer = sizer_for(pictures, labelling.relative)
    media = load_pictures(paths, wanted, size=recipe.image_size, fit=recipe.image_fit, sizer=sizer)
    assert isinstance(media.format, PictureFormat)
    placing = Placing(folder, labelling, pictures, media)
    placing.place(media.format)
    if not placing.kept.any():
        raise _nothing_usable(place, labelling, *media.skipped())
    classes, targets, ignored = _arrays(placing, recipe.match_case)
    origins = Origins(files=paths, digests=media.digests, found=media.found, sizes=placing.sizes, ignored=ignored)
    if sheet:
        groups, names, columns = groups_from(sheet, recipe, folder, [each.picture for each in pictures], labelling)
        origins = replace(origins, groups=groups, group_names=names, group_columns=columns)
    zooms = placement(placing.sizes[placing.usable], media.format)[0]
    boxes = BoxSchema(classes, round(float(np.median(np.sqrt(zooms[:, 0] * zooms[:, 1]))), 6))
    sides = np.array([splits[labels.picture] for labels in pictures])
    digest = hashlib.sha256(f"{media.fingerprint} {sides.tolist()} {placing.owners.tolist()}".encode())
    digest.update(ascii([(box.name, box.corners, box.kind) for box in placing.boxes]).encode())
    samples = NamedSplit(
        {INPUT: RawArray(media.array, place, media=media.format)},
        {TARGET: RawArray(targets, place, boxes=boxes)},
        origins,
    )
    return RawData(
        place,
        {},
        problems=(*_problems(placing), *media.skipped(), *media.problems),
        named={"train": samples},
        rows=folders.rows_by_split(placing.usable, sides),
        notes=(*_notes(placing, classes, ignored), *folders.media_notes(media)),
        digest=_FINGERPRINT_MARK + digest.hexdigest()[:32],
    )


def _check_extent(folder: BoxFolder, pictures: list[Labels]) -> None:
    """Every picture gets room for as many boxes as the fullest has."""
    if (classes := len({box.name for labels in pictures for box in labels.boxes})) > _MOST_CLASSES:
        raise DataError(f"{folder.listing.root}: it has {classes:,} classes, and the limit is {_MOST_CLASSES:,}.")
    fullest = max(pictures, key=lambda labels: len(labels.boxes))
    place = f"{folder.path_of(fullest.file)}, with {len(fullest.boxes):,} boxes in {fullest.picture}"
    require_room(_BYTES_FOR_A_BOX * len(fullest.boxes) * len(pictures), place, error=DataError)


def _nothing_usable(place: str, labelling: Labelling, *others: DataProblem) -> DataError:
    first = next(iter([*labelling.faults.problems(), *others]), None)
    example = f" For one, {first.where}: {first.message}" if first else ""
    advice = "To take its folders as classes instead, set the task to classification."
    return DataError(f"{place}: its {labelling.format} labels give no box that can be used.{example} {advice}")


def _arrays(placing: Placing, match_case: bool) -> tuple[tuple[str, ...], Array, Array | None]:
    """The classes, the boxes to learn, and those to ignore."""
    kinds = np.array([box.kind for box in placing.boxes])
    places: dict[str, int] = {}
    codes = np.array([places.setdefault(box.name, len(places)) for box in placing.boxes])
    # JSON and YAML can spell half a character, which a project couldn't keep.
    spellings = [name.encode(errors="replace").decode() for name in places]
    # A class that cropping takes away is a class all the same.
    names = merge_spellings(np.where(placing.kept | placing.cropped, codes, -1), spellings, match_case)
    for name, (others, boxes) in names.merged.items():
        paths = [placing.media.paths[row] for row in np.unique(placing.owners[boxes])]
        placing.labelling.remarks.append(
            replace(files_problem(paths, merged_message(name, others)), setting="match_case")
        )
    table = np.column_stack([names.codes, placing.corners, kinds == "crowd"])
    # If a tool has marked every box, the mark means nothing.
    plain = placing.kept & (kinds == "plain") if (kinds[placing.kept] == "plain").any() else placing.kept
    ignored, count = placing.kept & ~plain, len(placing.pictures)
    return (
        names.names,
        padded(table[plain, :5], placing.owners[plain], count),
        padded(table[ignored], placing.owners[ignored], count) if ignored.any() else None,
    )


def _problems(placing: Placing) -> Iterator[DataProblem]:
    folder, labelling, paths = placing.folder, placing.labelling, placing.media.paths
    yield from folders.unused_files(folder.listing, {}, sounds=False)
    yield from labelling.remarks
    yield from labelling.faults.problems()
    known = labelling.pictures.keys() | labelling.unreadable
    if bare := [folder.path_of(name) for name in folder.pictures if name not in known]:
        message = "Skipped, because there are no labels for it. If it shows nothing, give it labels with no boxes."
        yield files_problem(bare, message, skipped=True)
    empty = [each.picture for each in compress(placing.pictures, placing.usable) if not each.boxes]
    for is_background, cause in (
        (False, "Its labels have no boxes"),
        (True, "The YAML file lists it with no label file"),
    ):
        if own := [folder.path_of(name) for name in empty if (name in labelling.backgrounds) == is_background]:
            yield files_problem(own, f"{cause}, so it is used as a picture with nothing to find.")
    for which, setting, advice in (
        (placing.cropped, "image_fit", "Cropping takes away most of {}, which are left out. Padding keeps them."),
        (placing.tiny, "image_size", "The working size leaves {} under 4 pixels across, which is hard to find."),
    ):
        if count := int(which.sum()):
            message = advice.format(f"{count:,} of the boxes")
            yield replace(
                files_problem([paths[row] for row in np.unique(placing.owners[which])], message), setting=setting
            )


def _notes(placing: Placing, classes: tuple[str, ...], ignored: Array | None) -> Iterator[str]:
    labelling, keys = placing.labelling, set(map(name_key, classes))
    yield f"The boxes are read from {labelling.format}."
    if ignored is not None:
        marked = counted(int((ignored[..., 0] >= 0).sum()), "object")
        yield f"Marked as difficult or as a crowd, and so neither learned nor scored: {marked}."
    if unused := [name for name in dict.fromkeys(labelling.declared) if name_key(name) not in keys]:
        yield f"Listed as a class, but left out for having no boxes: {quote_some(unused)}."
