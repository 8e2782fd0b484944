"""Small tables for tests, and what was made of them."""

import csv
import datetime
from pathlib import Path

import numpy as np
import pytest

from layerloom.core.data.tables.features import readable


def harvest(count=40, seed=0):
    """A header and rows, with a column of each kind. The grade follows the sugar."""
    random = np.random.default_rng(seed)
    rows = [["picked", "site", "mass", "sugar", "grade"]]
    for row in range(count):
        picked = datetime.date(2024, 3, 1) + datetime.timedelta(int(random.integers(200)))
        site = ["Köln", "North field", "Zürich"][random.integers(3)]
        mass, sugar = random.normal(1500, 400), random.normal(4 * (row % 2) - 2, 1)
        rows.append([picked, site, round(float(mass), 2), round(float(sugar), 1), ["juice", "table"][row % 2]])
    return rows


def save_table(path, rows, encoding="utf-8", **dialect):
    """The suffix picks the format."""
    path = Path(path)
    if path.suffix == ".xlsx":
        return save_workbook(path, Data=rows)
    if path.suffix == ".ods":
        pd = pytest.importorskip("pandas")
        pd.DataFrame(rows).to_excel(path, header=False, index=False)
        return path
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def save_workbook(path, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def changed(rows, column, change):
    """The table with a function applied to each cell of a column."""
    at = rows[0].index(column)
    return [rows[0], *([*row[:at], change(row[at]), *row[at + 1 :]] for row in rows[1:])]


def with_column(rows, name, values):
    return [[name, *rows[0]], *([value, *row] for value, row in zip(values, rows[1:], strict=True))]


def samples_of(data):
    """Each usable sample's inputs as text by column, with its class or number, in the table's order."""
    part, train, classes = data.schema.inputs[-1], data.train, data.schema.classes
    rows = np.sort(np.concatenate([split.rows for split in data.splits.values()]))
    targets = [classes[y] if classes else float(y[0]) for y in train.targets["y"][rows]]
    return [(readable(part.features, x), y) for x, y in zip(train.inputs[part.name][rows], targets, strict=True)]


def kinds_of(data):
    return {feature.column: feature.kind for part in data.schema.inputs for feature in part.features}


def said(problems, *words):
    """The one problem that has all these words."""
    found = [each for each in problems if all(word in f"{each.where}: {each.message}" for word in words)]
    assert len(found) == 1, problems
    return found[0]
