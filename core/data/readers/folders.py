"""Folders of pictures or of sounds: a folder for each class, with or without splits, or no classes at all."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem, Origins
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.arrangement import Placing, Route, arrange, split_named
from layerloom.core.data.media.formats import MediaFormat, SoundFormat
from layerloom.core.data.media.listing import (
    FOREIGN_SUFFIXES,
    MEDIA_SUFFIXES,
    SOUND_SUFFIXES,
    Listing,
    holds_any,
    is_sound,
    list_files,
    suffix_of,
)
from layerloom.core.data.media.loading import Media, files_problem, load_media, load_pictures, load_sounds
from layerloom.core.data.media.wanted import format_of
from layerloom.core.data.raw import (
    INPUT,
    SPLIT_NAMES,
    TARGET,
    NamedSplit,
    RawArray,
    RawData,
    RawInputs,
    Request,
    SplitName,
)
from layerloom.core.data.schema import Schema
from layerloom.core.wording import list_some

_KNOWN_SUFFIXES = MEDIA_SUFFIXES | FOREIGN_SUFFIXES.keys()


def accepts(path: Path) -> bool:
    return holds_any(path, _KNOWN_SUFFIXES) if path.is_dir() else suffix_of(path.name) in _KNOWN_SUFFIXES


def read(path: Path, request: Request, listing: Listing | None = None) -> RawData:
    """`listing` is the folder's, if it has been listed already."""
    if not path.is_dir():
        raise DataError(f"{path}: one file is not a data set. Choose the folder that holds a folder for each class.")
    schema, recipe = request.schema, request.recipe
    format = format_of(schema.inputs[0], str(path)) if schema else None
    listing, sounds = _listed(path, format, listing)
    folders = [name.rpartition("/")[0] for name in listing.names]
    routes = {folder: _route(folder) for folder in set(folders)}
    known = schema.classes or () if schema else ()
    placings = arrange({routes[folder]: count for folder, count in Counter(folders).items()}, known)
    labelled = any(placing.home for placing in placings.values())
    used = {folder: placings[route] for folder, route in routes.items() if _is_used(placings[route], labelled)}
    paths = [file for file, folder in zip(listing.paths, folders, strict=True) if folder in used]
    numbers = {folder: number for number, folder in enumerate(used)}
    places = np.array([numbers[folder] for folder in folders if folder in used])

    if format:
        media = load_media(paths, format)
    elif sounds:
        media = load_sounds(paths, seconds=recipe.clip_seconds)
    else:
        media = load_pictures(paths, size=recipe.image_size, fit=recipe.image_fit)
    if not media.usable.any():
        raise DataError(f"{paths[0]}: {media.faults[0]}. No other file in {path} can be used either.")

    problems = [*unused_files(listing, used if labelled else {}, sounds), *media.skipped(), *media.problems]
    if strays := [file for file, folder in zip(listing.paths, folders, strict=True) if folder not in used]:
        problems.append(files_problem(strays, "Skipped, because no folder says what the class is.", skipped=True))
    labels = np.array([_as_text(placing.label) for placing in used.values()])[places]
    splits = np.array([SPLIT_NAMES.index(placing.split or "train") for placing in used.values()])[places]
    targets = {}
    if labelled:
        problems += _folder_problems(listing, placings)
        amounts = recipe.task == "regression" or bool(schema and schema.targets and not known)
        targets[TARGET] = RawArray(_as_amounts(labels, path) if amounts else labels, str(path))
    inputs = {INPUT: RawArray(media.array, str(path), media=media.format)}
    digest = hashlib.sha256(media.fingerprint.encode() + labels.tobytes() + splits.astype(np.int8).tobytes())
    return RawData(
        str(path),
        {},
        problems=tuple(problems),
        named={"train": NamedSplit(inputs, targets, Origins(files=paths, digests=media.digests, found=media.found))},
        rows=rows_by_split(media.usable, np.array(SPLIT_NAMES)[splits]),
        notes=tuple(_notes(media, placings, labelled)),
        digest=digest.hexdigest()[:32],
    )


def read_inputs(path: Path, schema: Schema) -> RawInputs:
    if len(schema.inputs) > 1:
        needs = "its table's columns as well" if schema.table else f"{len(schema.inputs)} inputs"
        raise DataError(f"{path}: the network needs {needs}, and pictures or sounds alone feed only one input.")
    format = format_of(schema.inputs[0], str(path))
    if path.is_dir():
        listing, sounds = _listed(path, format)
        paths, problems = listing.paths, list(unused_files(listing, {}, sounds))
    else:
        _check_kind(path, format)
        paths, problems = [str(path)], []
    media = load_media(paths, format, cache=False)
    problems += [*media.skipped("No prediction"), *media.problems]
    return RawInputs((media.array,), tuple(problems), Origins(files=paths, sizes=media.sizes), media.faults)


def _route(folder: str) -> Route:
    return tuple(folder.split("/")) if folder else ()


def _is_used(placing: Placing, labelled: bool) -> bool:
    return placing.split is not None and (placing.home is not None or not labelled)


def rows_by_split(usable: Array, splits: Array) -> dict[SplitName, Array]:
    """`splits` names each sample's. If none is for training, the first split is."""
    rows = {name: found for name in SPLIT_NAMES if len(found := np.flatnonzero(usable & (splits == name)))}
    return rows if "train" in rows else {"train": rows.pop(next(iter(rows))), **rows}


def _check_kind(file: Path, format: MediaFormat) -> None:
    if advice := FOREIGN_SUFFIXES.get(suffix_of(file.name)):
        raise DataError(f"{file}: Layerloom can't read {suffix_of(file.name)} files. Save it as {advice}.")
    if is_sound(file.name) != isinstance(format, SoundFormat):
        has, takes = ("a sound", "pictures") if is_sound(file.name) else ("a picture", "sounds")
        raise DataError(f"{file}: this is {has}, but the network takes {takes}.")


def _listed(folder: Path, format: MediaFormat | None, listing: Listing | None = None) -> tuple[Listing, bool]:
    """The pictures or the sounds, whichever the format is for or there are more of, and whether they are sounds."""
    listing = listing or list_files(folder)
    sounds = isinstance(format, SoundFormat)
    if sounds or listing.suffixes & SOUND_SUFFIXES:
        kinds: tuple[list[str], list[str]] = [], []
        for name in listing.names:
            kinds[is_sound(name)].append(name)
        sounds = sounds or (not format and len(kinds[True]) > len(kinds[False]))
        listing = replace(listing, names=kinds[sounds], others=listing.others + kinds[not sounds])
    if listing.names:
        return listing, sounds
    for name in listing.others:
        if (suffix := suffix_of(name)) in FOREIGN_SUFFIXES:
            raise DataError(
                f"{folder}: Layerloom can't read its {suffix} files. Save them as {FOREIGN_SUFFIXES[suffix]}."
            )
    raise DataError(f"{folder}: it holds no {'sounds' if sounds else 'pictures'}, which the network takes.")


def unused_files(listing: Listing, class_folders: Mapping[str, Placing], sounds: bool) -> Iterator[DataProblem]:
    """A read-me beside the classes is no loss. What lies among the samples, or looks like one, may be."""
    yield from listing.problems
    causes: dict[str, list[str]] = {}
    for name in listing.others:
        if (suffix := suffix_of(name)) in FOREIGN_SUFFIXES:
            cause = f"Layerloom can't read {suffix} files. Save them as {FOREIGN_SUFFIXES[suffix]}"
        elif suffix in MEDIA_SUFFIXES or name.rpartition("/")[0] in class_folders:
            cause = f"the name is not that of a {'sound' if sounds else 'picture'}"
        else:
            continue
        causes.setdefault(cause, []).append(listing.path_of(name))
    for cause, paths in causes.items():
        yield files_problem(paths, f"Not used, because {cause}.", skipped=True)


def _folder_problems(listing: Listing, placings: Mapping[Route, Placing]) -> Iterator[DataProblem]:
    homes = {placing.home for placing in placings.values() if placing.home}
    filled = {route[:depth] for route in placings for depth in range(len(route) + 1)}
    parents = {home[:-1] for home in homes}
    for folder in listing.folders:
        route = _route(folder)
        if route not in filled and route[:-1] in filled and (route[:-1] in parents or split_named(route[-1])):
            yield DataProblem(listing.path_of(folder), f"The folder “{route[-1]}” is empty: it holds no samples.")
    names = {home[-1].lower() for home in homes}
    if names & {"images", "imgs"} and names & {"masks", "labels", "annotations"}:
        message = "These folders are taken as classes. Layerloom doesn't pair pictures with masks."
        yield DataProblem(listing.root, message)


def media_notes(media: Media) -> Iterator[str]:
    found = [f"{count:,} of {kind}" for kind, count in media.found]
    yield f"The files: {'; '.join(found[:3])}{'; and other kinds' if found[3:] else ''}."
    yield f"The network gets each as {media.format.describe()}."


def _notes(media: Media, placings: Mapping[Route, Placing], labelled: bool) -> Iterator[str]:
    yield from media_notes(media)
    if not labelled:
        yield "No folders give classes. Add a sheet with a column of the files' names, or sort them into folders."
    elif any(
        placing.home and len(route) > len(placing.home) and not split_named(route[-1])
        for route, placing in placings.items()
    ):
        yield "Files in folders within a class's folder belong to that class."


def _as_text(name: str) -> str:
    """A name from an old disk may not be valid Unicode, and the project must be able to keep it."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _as_amounts(labels: Array, folder: Path) -> Array:
    try:
        return np.strings.replace(labels, ",", ".").astype(np.float64)
    except ValueError:
        names = np.unique(labels).tolist()
        raise DataError(
            f"{folder}: to predict a number, each folder's name must be one, but they are {list_some(names)}. "
            "Or give the numbers in a sheet, with a column of the files' names."
        ) from None
