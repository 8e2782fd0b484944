"""One table, saved in many ways, gives the same samples."""

import codecs
import csv
import datetime
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from layerloom.core import DataError, load_data
from layerloom.core.data.media.cache import cache_folder
from layerloom.core.data.progress import CancelledError, Watch, watched_by
from layerloom.core.data.tables import limits, opening, workbook_size
from support.tables import changed, harvest, kinds_of, said, samples_of, save_table, save_workbook

ROWS = harvest()
HEADER, BODY = ROWS[0], ROWS[1:]
EXPECTED = [
    ({"picked": str(day), "site": site, "mass": f"{mass:.7g}", "sugar": f"{sugar:g}"}, grade)
    for day, site, mass, sugar, grade in BODY
]


def load(path, **choices):
    return load_data(path, **{"target": "grade"} | choices)


def with_commas(rows):
    swap = str.maketrans(",.", ".,")
    return changed(
        changed(rows, "mass", lambda x: f"{x:,.2f}".translate(swap)), "sugar", lambda x: str(x).translate(swap)
    )


@pytest.mark.parametrize(
    ("name", "rows", "how"),
    [
        ("a.csv", ROWS, {}),
        ("a.CSV", ROWS, {"lineterminator": "\r", "quoting": csv.QUOTE_ALL}),
        ("a.tsv", ROWS, {"delimiter": "\t", "encoding": "utf-8-sig"}),
        ("a.txt", ROWS, {"delimiter": "\t", "encoding": "utf-16"}),
        ("a.csv", ROWS, {"delimiter": "|", "encoding": "utf-16-be"}),
        ("a.dat", ROWS, {"delimiter": " "}),
        ("text.xls", ROWS, {"delimiter": "\t"}),
        ("a.csv", with_commas(ROWS), {"delimiter": ";"}),
        ("a.csv", with_commas(ROWS), {}),
        ("a.csv", [["sep=;"], *ROWS], {"delimiter": ";"}),
        ("a.csv", [[*row, ""] for row in ROWS] + [[""] * 6, [], [" "]], {}),
        ("a.csv", [[f" {cell}" for cell in row[::-1]] for row in ROWS], {}),
        ("a.xlsx", ROWS, {}),
        ("a.xlsx", [[], *([None, *row] for row in with_commas(ROWS))], {}),
        ("a.ods", ROWS, {}),
    ],
)
def test_ordinary_files_are_read_alike_and_without_remark(tmp_path, name, rows, how):
    data = load(save_table(tmp_path / name, rows, **how))
    assert (samples_of(data), data.problems) == (EXPECTED, ())
    assert kinds_of(data) == {"picked": "date", "site": "category", "mass": "number", "sugar": "number"}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("rows", "lines", "words"),
    [
        ([["Harvest, 2024"], ["Operator", "A"], [], *ROWS], (1, 2), "title"),
        ([["When", "Where", "Measured", "", "Result"], *ROWS], (1,), "title"),
        ([HEADER, ["", "", "g", "%", ""], *BODY], (2,), "units"),
        ([HEADER, ["", "", "-", "-", ""], *BODY], (2,), "units"),
        ([HEADER, ["date", "name", "grams", "Brix", "kind"], *BODY], (2,), "units"),
        ([*ROWS, ["Total", "", 60000, 3, ""], ["Mean", "", 1500, 0.1, ""]], (42, 43), "sums up"),
        ([*ROWS, [], ["Source: the field book"]], (43,), "like a note"),
        ([*ROWS[:21], *ROWS[:1], *ROWS[21:]], (22,), "repeats the header"),
    ],
)
def test_rows_that_are_not_data_are_named(tmp_path, suffix, rows, lines, words):
    data = load(save_table(tmp_path / f"a{suffix}", rows))
    assert samples_of(data) == EXPECTED
    assert [problem.lines for problem in data.problems] == [said(data.problems, words).lines] == [lines]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Köln", "São Paulo", "crème brûlée"]),
        ("cp1252", ["5 µm", "20 °C", "±"]),
        ("cp1250", ["Łódź", "Wrocław", "Białystok żółty"]),
        ("cp1251", ["Москва", "Новосибирск", "северное поле"]),
        ("cp932", ["東京の畑", "きょうと", "サッポロ"]),
        ("gb18030", ["北京的农场", "上海", "我们的大田"]),
    ],
)
def test_an_old_encoding_is_guessed_and_shown(tmp_path, encoding, words):
    rows = [["site", "x", "grade"], *([words[n % 3], n * n, "ab"[n % 2]] for n in range(12))]
    data = load(save_table(tmp_path / "a.csv", rows, encoding))
    assert set(data.schema.inputs[0].features[0].categories) == set(words)
    assert said(data.problems, "isn't UTF-8", words[0]).setting == "encoding"


def test_the_encoding_can_be_chosen_and_a_stray_byte_is_named(tmp_path):
    assert samples_of(load(save_table(tmp_path / "a.csv", ROWS, "mac_roman"), encoding="mac_roman")) == EXPECTED
    path = save_table(tmp_path / "b.csv", ROWS)
    path.write_bytes(path.read_bytes().replace(b"North", b"N\xf6rth", 1))
    assert said(load(path).problems, "not valid utf-8").lines == (2 + [row[1] for row in BODY].index("North field"),)


def test_a_table_with_no_header_keeps_its_first_row(tmp_path):
    data = load_data(save_table(tmp_path / "a.csv", BODY))
    assert (len(samples_of(data)), data.schema.table.target) == (40, "column 5")
    assert said(data.problems, "No row looks like a header").setting == "header_row"


@pytest.mark.parametrize("header", [[400, 410, 420, "grade"], [0, 1, 2, 3]])
def test_columns_may_be_named_by_numbers(tmp_path, header):
    body = [[*np.random.default_rng(n).normal(size=3).round(2), n % 2] for n in range(20)]
    data = load_data(save_table(tmp_path / "a.csv", [header, *body]))
    assert (list(kinds_of(data)), len(samples_of(data))) == (list(map(str, header[:3])), 20)


def test_details_above_two_columns_and_a_word_in_the_first_row(tmp_path):
    body = [[n * n / 7, "ab"[n % 2]] for n in range(30)]
    data = load(save_table(tmp_path / "a.csv", [["Operator", "A"], ["Version", 2], ["x", "grade"], *body]))
    assert (data.table.header_row, len(samples_of(data))) == (3, 30)
    data = load(save_table(tmp_path / "b.csv", [["x", "grade"], ["pending", "a"], *body]))
    assert (data.table.header_row, said(data.problems, "pending").lines) == (1, (2,))


def test_row_names_as_r_and_pandas_write_them(tmp_path):
    numbered = [[n, *row] for n, row in enumerate(BODY)]
    for header in (HEADER, ["", *HEADER]):
        assert samples_of(load(save_table(tmp_path / "a.csv", [header, *numbered]))) == EXPECTED


def test_rows_of_the_wrong_length_are_named(tmp_path):
    rows = [*ROWS, ["2024-01-01", "North", " field", 1500, 1, "juice"], ["2024-01-01", "Köln", 1500]]
    data = load(save_table(tmp_path / "a.csv", rows))
    assert samples_of(data) == EXPECTED
    assert (said(data.problems, "more cells").lines, said(data.problems, "fewer cells").lines) == ((42,), (43,))


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    rows = [HEADER, [BODY[0][0], "two\nlines", *BODY[0][2:]], [], [*BODY[1][:2], "oops", *BODY[1][3:]], *BODY[2:]]
    data = load(save_table(tmp_path / "a.csv", rows))
    assert said(data.problems, "oops").lines == (4,)
    assert (data.table.lines[1], data.table.columns[2].cells[1], data.train.origins.label(1)) == (4, "oops", "row 4")


def test_the_worksheet_is_guessed_or_chosen(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], First=ROWS, Second=harvest(30))
    data = load(path)
    assert (samples_of(data), data.table.sheets) == (EXPECTED, ("Notes", "First", "Second"))
    assert said(data.problems, "“First” is read", "“Second”").setting == "sheet"
    assert len(samples_of(load(path, sheet="second"))) == 30
    with pytest.raises(DataError, match=r"no worksheet “Third”\. It has “Notes”"):
        load(path, sheet="Third")


def test_true_numbers_beside_typed_ones_and_merged_cells(tmp_path):
    import openpyxl

    path = save_table(tmp_path / "a.xlsx", [["x", "grade"], [1.234, "a"], ["2,5", None], ["3,5", "b"], [4, "b"]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("B2:B3")
    book.save(path)
    assert [(x["x"], y) for x, y in samples_of(load(path))] == [("1.234", "a"), ("2.5", "a"), ("3.5", "b"), ("4", "b")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (codecs.BOM_UTF8 + b"\r\n,,\r\n", "it is empty"),
        (b"a,grade\n", "no rows of data"),
        (b'a,b,grade\n1,2,x\n3,"4,y\n5,6,x\n7,8,y\n', "row 3: a quotation mark"),
        (b"PK\x03\x04 cut short", "the workbook is damaged"),
        (b"<html><table>", "a web page"),
        (bytes(range(256)) * 9, "neither text nor a workbook"),
        (b"a,grdae\n1,x\n2,y\n", "no column “grade”. Did you mean “grdae”?"),
        (b"id,grade\n1,x\n2,y\n", "no column is left as an input. “id”: It is an identifier"),
        (b"a,grade\n1,\n2,\n", "no usable row has a value"),
    ],
)
def test_refusals(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(DataError, match=f"a.csv.*{message}"):
        load(tmp_path / "a.csv")


@pytest.mark.parametrize(("limit", "words"), [("ROWS", "40 rows"), ("COLUMNS", "5 columns"), ("CELLS", "4 cells")])
def test_a_table_past_a_limit_is_refused_before_it_is_read(tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(limits, f"MOST_{limit}", 4)
    with watched_by(watch := Watch()), pytest.raises(DataError, match=words):
        load(save_table(tmp_path / "a.csv", ROWS))
    assert watch.done == 0


def test_a_stray_cell_far_away_is_refused_and_formatting_there_is_not(tmp_path):
    import openpyxl

    book = openpyxl.load_workbook(path := save_table(tmp_path / "a.xlsx", ROWS))
    book.active["XFD1000000"].number_format = "0.00"
    book.save(path)
    assert samples_of(load(path)) == EXPECTED
    book.active["XFD1000000"] = 1
    book.save(path)
    with pytest.raises(DataError, match="1,000,000 rows of 16,384 columns"):
        load(path)


def with_hidden_cell(folder, column, row):
    """Its stated size leaves the cell out."""
    far = f'<row r="{row}"><c t="n" r="{column}{row}"><v>1</v></c></row></sheetData>'.encode()
    with zipfile.ZipFile(save_table(folder / "a.xlsx", ROWS)) as old, zipfile.ZipFile(folder / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", far))
    return folder / "b.xlsx"


def test_a_stray_cell_is_refused_though_the_workbook_hides_it(tmp_path):
    with pytest.raises(DataError, match=r"b\.xlsx: .* stray cell"):
        load(with_hidden_cell(tmp_path, "XFD", 1_000_000))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
def test_a_workbook_that_exhausts_the_memory_ends_only_a_child(tmp_path, monkeypatch):
    cap = "import resource; resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29))"
    monkeypatch.setattr(workbook_size, "_TRIAL", cap + workbook_size._TRIAL)
    with pytest.raises(DataError, match=r"b\.xlsx: reading it takes more memory .* stray cell"):
        load(with_hidden_cell(tmp_path, "CA", 1_000_000))


def test_an_encoding_with_a_nul_is_refused(tmp_path):
    with pytest.raises(DataError, match="is not an encoding"):
        load(save_table(tmp_path / "a.csv", ROWS), encoding="utf\0")


def test_loading_can_be_cancelled(tmp_path):
    with watched_by(Watch(cancelled=True)), pytest.raises(CancelledError):
        load(save_table(tmp_path / "a.csv", ROWS))


def test_a_long_table_agrees_with_pandas_and_is_cached_until_it_changes(tmp_path, monkeypatch):
    pd = pytest.importorskip("pandas")
    numbers = np.random.default_rng(0).normal(size=(21_000, 4)) * [1, 1e-6, 1e6, 1]
    numbers[::97, 1] = np.nan
    frame = pd.DataFrame(numbers, columns=list("abcd")).assign(grade=np.where(numbers[:, :2].sum(1) > 0, "x", "y"))
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    first, known = load(path), pd.read_csv(path).iloc[:, :4]
    expected = known.fillna(known.iloc[first.train.rows].median()).to_numpy(np.float32)
    np.testing.assert_allclose(first.train.inputs["x"], expected, rtol=1e-6)
    with monkeypatch.context() as patch:
        patch.setattr(opening, "read_grid", None)
        second = load(path)
    assert (second.schema, second.problems, second.recipe) == (first.schema, first.problems, first.recipe)
    assert second.table.columns[4].cells[20_999] == frame.grade.iloc[-1]
    (entry,) = cache_folder().iterdir()
    entry.write_bytes(entry.read_bytes()[:1000])
    assert load(path).schema == first.schema
    frame[:-1].to_csv(path, index=False)
    assert len(load(path).table) == 20_999


def test_an_excel_97_workbook(tmp_path):
    """The fixture was written by xlwt from these rows, under a title."""
    rows = [["picked", "site", "mass", "grade"]]
    for n in range(12):
        picked = datetime.date(2024, 3, 1) + datetime.timedelta(7 * n)
        rows.append([picked, ["Köln", "Zürich", "North"][n % 3], 1.125 + n * n, ["juice", "table"][n % 2]])
    old = load_data(Path(__file__).parents[3] / "fixtures" / "harvest.xls")
    assert samples_of(old) == samples_of(load_data(save_table(tmp_path / "a.csv", rows)))
    assert old.table.lines.tolist() == list(range(3, 15))
