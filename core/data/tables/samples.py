"""From a table whose columns have roles to samples, split and encoded."""

from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem, Origins
from layerloom.core.data.encoding import TableLayout
from layerloom.core.data.errors import TableError
from layerloom.core.data.raw import (
    COLUMNS,
    INPUT,
    SPLIT_NAMES,
    TARGET,
    NamedSplit,
    RawArray,
    RawData,
    Request,
    SplitName,
)
from layerloom.core.data.recipe import ColumnRole, Task
from layerloom.core.data.splitting import set_aside, split_in_time
from layerloom.core.data.tables import files, findings
from layerloom.core.data.tables.features import encode, fit_features
from layerloom.core.data.tables.leaks import leak_problems
from layerloom.core.data.tables.opening import how_read
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.table import Table
from layerloom.core.data.tables.targets import Coded, read_groups, read_sides, read_target, read_times
from layerloom.core.data.tables.windows import Windows, cut_windows
from layerloom.core.wording import counted, quoted


class SampleMaker:
    """Each step narrows the mask `_used` of the table's rows, and adds to the problems and notes."""

    def __init__(self, sheet: Sheet, table: Table, layout: TableLayout, request: Request) -> None:
        self._sheet, self._table, self._layout, self._request = sheet, table, layout, request
        self._recipe = request.recipe
        self._stored = request.schema.inputs if request.schema and request.schema.table else ()
        self._places: dict[ColumnRole, int] = {column.role: place for place, column in enumerate(table.columns)}
        self._used = np.ones(len(sheet), bool)
        self._problems: list[DataProblem] = list(sheet.problems)
        self._notes = [how_read(sheet)]

    def make(self, finder: files.FileFinder) -> RawData:
        sheet, table, places = self._sheet, self._table, self._places
        if not self._stored:
            self._problems += findings.role_problems(sheet, table, self._recipe)
        named = self._files(finder) if "file" in places else None
        sides = self._sides(finder, named)
        target = self._take(read_target(sheet, table, places["target"], self._task(), self._layout, self._used))
        self._used &= target.known
        groups = self._take(read_groups(sheet, places["group"], self._layout.match_case)) if "group" in places else None
        times = self._take(read_times(sheet, table, places["time"], self._layout)) if "time" in places else None
        windows = self._windows(target, times, [part.values for part in (groups, sides) if part])
        # A sample has the target, group and side of its last row, which for all but a window is its only one.
        own = windows.last_rows if windows else np.arange(len(sheet))
        origins = Origins(lines=sheet.lines[windows.first_rows] if windows else sheet.lines)
        origins = replace(origins, times=windows.starts if windows else times.values if times else None)
        if groups:
            origins = replace(origins, groups=groups.values[own], group_names=groups.names or ())
        inputs = {}
        if named:
            origins = replace(origins, files=named.paths, digests=named.media.digests, found=named.media.found)
            inputs[INPUT] = RawArray(named.media.array, sheet.place, media=named.media.format)
        rows = self._request.rows or self._split(own, origins, target, sides, times, windows)
        if "input" in places:
            inputs[COLUMNS if named else INPUT] = self._columns(rows["train"], windows, target)
        place = f"{sheet.place}, column {quoted(sheet.names[places['target']])}"
        y = RawArray(target.values[own], place, target.names, amounts=target.names is None)
        return RawData(
            sheet.place,
            {},
            problems=tuple(self._problems),
            named={"train": NamedSplit(inputs, {TARGET: y}, origins)},
            rows=rows,
            notes=tuple(self._notes),
            digest=sheet.digest[:16] + named.media.fingerprint[:16] if named else sheet.digest,
            table=table,
            layout=replace(self._layout, target=sheet.names[places["target"]], day_first=self._day_first()),
        )

    def _take(self, coded: Coded) -> Coded:
        self._problems += coded.problems
        return coded

    def _task(self) -> Task | None:
        schema = self._request.schema
        return schema.task if schema and schema.targets else self._recipe.task

    def _day_first(self) -> bool | None:
        dates = [place for place, column in enumerate(self._table.columns) if column.kind == "date"]
        orders = (self._layout.day_first, *(self._sheet.values(place, "date").day_first for place in dates))
        return next((order for order in orders if order is not None), None)

    def _files(self, finder: files.FileFinder) -> files.NamedFiles:
        schema, place = self._request.schema, self._places["file"]
        named = files.load_named_files(
            self._sheet, place, finder, self._recipe, schema.inputs[0].media if schema else None
        )
        self._used[list(named.faults)] = False
        if not self._used.any():
            raise TableError(f"{self._sheet.place}: no row is usable; {named.faults[0]}.", self._table, "joined")
        self._problems += files.fault_problems(self._sheet, place, named, "Skipped")
        self._problems += [*named.problems, *files.unnamed_problems(finder, named)]
        self._notes.append(
            f"The files that {quoted(self._sheet.names[place])} names become {named.media.format.describe()}."
        )
        return named

    def _sides(self, finder: files.FileFinder, named: files.NamedFiles | None) -> Coded | None:
        if "split" in self._places:
            sides = self._take(read_sides(self._sheet, self._places["split"]))
            self._used &= sides.known
            self._notes.append(f"The column {quoted(self._sheet.names[self._places['split']])} gives the splits.")
            return sides
        if named:
            folders = files.split_folders(finder, named.paths)
            if "train" in folders and "" not in folders[self._used]:
                self._notes.append("The files' folders give the splits.")
                names, codes = np.unique(folders, return_inverse=True)
                return Coded(codes, self._used, tuple(names.tolist()))
        return None

    def _windows(self, target: Coded, times: Coded | None, parts: list[Array]) -> Windows | None:
        length, stride = self._layout.window, self._layout.stride
        labels = target.values if target.names else None
        if not (length and stride):
            if not self._stored and not times:
                known = target.values[self._used]
                self._problems += findings.log_problems(self._sheet, self._table, known, classes=labels is not None)
            return None
        windows = cut_windows(
            self._sheet, self._table, (length, stride), times.values if times else None, parts, labels
        )
        self._problems += windows.problems
        self._notes.append(f"Each sample is a window of {counted(length, 'row')}; one starts every {stride:,}.")
        return windows

    def _split(
        self,
        own: Array,
        origins: Origins,
        target: Coded,
        sides: Coded | None,
        times: Coded | None,
        windows: Windows | None,
    ) -> dict[SplitName, Array]:
        usable, fraction = np.flatnonzero(self._used[own]), self._recipe.validation
        rows: dict[SplitName, Array] = {"train": usable}
        if sides and sides.names:
            of_each = np.array(sides.names)[sides.values[own[usable]]]
            rows = {name: usable[of_each == name] for name in SPLIT_NAMES if name in of_each}
        if "train" not in rows or not len(rows["train"]):
            raise TableError(f"{self._sheet.place}: no sample is left to train on.", self._table, "columns")
        if "validation" in rows and not fraction:
            rows["train"] = np.union1d(rows["train"], rows.pop("validation"))
        if "validation" in rows or not fraction:
            return rows
        labels = target.values[own] if target.names else None
        if origins.groups is not None or not (windows or times):
            aside = set_aside(rows["train"], self._recipe, labels, origins, self._sheet.place)
            self._problems += aside.problems
            self._notes.append(aside.note)
            return rows | {"train": aside.train, "validation": aside.validation}
        if windows:
            # A log often has one class after another, so each gives its own last part, unless they alternate quickly.
            steady = labels is not None and bool((target.values[windows.first_rows] == labels).all())
            train, validation = split_in_time(rows["train"], fraction, np.arange(len(own)), labels if steady else None)
            apart = windows.apart_from(train, validation)
            if not len(apart):
                raise TableError(f"{self._sheet.place}: the log is too short to split.", self._table, "window")
            if dropped := len(train) - len(apart):
                self._notes.append(f"Left out {counted(dropped, 'window')} that would overlap the validation split.")
            train = apart
        else:
            assert times
            train, validation = split_in_time(rows["train"], fraction, times.values, None)
        self._notes.append("The split is by time: the latest samples are for validation.")
        return rows | {"train": train, "validation": validation}

    def _columns(self, train: Array, windows: Windows | None, target: Coded) -> RawArray:
        sheet, table = self._sheet, self._table
        stored = next((part for part in self._stored if part.features), None)
        if stored:
            features, scaling = stored.features, stored.scaling
        else:
            fitted_on = windows.covered(train) if windows else np.bincount(train, minlength=len(sheet)) > 0
            features, scaling = fit_features(sheet, table, fitted_on, self._layout.match_case)
            self._problems += leak_problems(sheet, table, target.values, np.flatnonzero(fitted_on & self._used))
        encoded, _, problems = encode(sheet, features, self._layout, self._used)
        self._problems += [*problems, *findings.outlier_problems(sheet, table, self._used)]
        if windows:
            shape, wanted = (windows.length, encoded.shape[1]), self._request.input_shapes
            if not stored and shape in wanted and shape[::-1] not in wanted:
                scaling = replace(scaling, axis=-1)
            encoded = windows.samples(encoded, sheet.place, steps_first=scaling.axis == -1)
        return RawArray(encoded, sheet.place, features=features, scaling=scaling)
