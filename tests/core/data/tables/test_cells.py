"""Numbers and dates, as people write them."""

import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layerloom.core.data.tables.cells import Cells
from layerloom.core.data.tables.dates import date_text, parse_date, split_stamps
from layerloom.core.data.tables.values import Habits, guess_values


def read(*texts, **habits):
    return guess_values(Cells.of(texts), Habits(**habits))


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1.5", " -2 ", "1e3", ".5", "+3"], [1.5, -2, 1000, 0.5, 3]),
        (["1,5", "-0,125", "1.234", "1.234,5", "1,2E-2"], [1.5, -0.125, 1234, 1234.5, 0.012]),
        (["1,234.5", "1,234", "1,234,567", "12,34,567"], [1234.5, 1234, 1234567, 1234567]),
        (["1\u00a0234,5", "1\u202f000", "1'234.5"], [1234.5, 1000, 1234.5]),
        (["\u22121.5", "(2.5)", "3.5-", "\uff11\uff12", "'7"], [-1.5, -2.5, -3.5, 12, 7]),
        (["$1,200.50", "-$3", "$-4", "5"], [1200.5, -3, -4, 5]),
        (["12%", "7.5 %", "0"], [0.12, 0.075, 0]),
        (["5 mg", "2.5mg", "1 mg", "3 g"], [5, 2.5, 1, np.nan]),
        (["1.5", "2.25", "3,5"], [1.5, 2.25, 3.5]),
        (["1", "2", "3", "4", "1_2", "10²"], [1, 2, 3, 4, np.nan, np.nan]),
        (["1", "2", "3", "1e39", "-inf", "", "n/a", "-"], [1, 2, 3, *[np.nan] * 5]),
    ],
)
def test_numbers(texts, numbers):
    np.testing.assert_allclose(read(*texts).numbers, numbers)


@pytest.mark.parametrize("mark", [".", ","])
def test_a_long_column_is_read_to_the_last_bit_as_float_reads_it(mark):
    random = np.random.default_rng(0)
    texts = [f"{random.normal() * 10 ** random.uniform(0, 7):.{random.integers(8)}f}" for _ in range(17_000)]
    texts += ["1e-3", " 2", "+3", "-.5", "7.", "0.12345678901234567", "999999999999999", "-0"]
    odd = ["", "-", ".", "1.2.3", "1-2", "--1", "x"]
    values = read(*(text.replace(".", mark) for text in texts + odd), decimal=mark)
    np.testing.assert_array_equal(values.numbers, [*map(float, texts), *[np.nan] * len(odd)])


def test_only_cells_that_hold_something_are_bad():
    values = read("1", "", "NA", "<0.5", "2", "inf", "3")
    assert (values.bad.tolist(), values.missing) == ([3, 5], 4)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=6), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_of_money_reads_back(cents, marks):
    texts = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    values = read(*texts)
    assert (values.numbers.tolist(), values.remark) == ([amount / 100 for amount in cents], "")


@pytest.mark.parametrize(
    ("text", "habits", "number", "in_doubt"),
    [
        ("1,234", {"separator": ","}, 1234, True),
        ("1,234", {"separator": ";"}, 1.234, True),
        ("1.234", {"separator": ","}, 1.234, False),
        ("1.234", {"separator": ";"}, 1.234, True),
        ("1.234", {"separator": ";", "shown_decimal": ","}, 1234, True),
        ("1,234", {"separator": ";", "shown_decimal": ","}, 1.234, False),
        ("1,234", {"separator": ",", "decimal": ","}, 1.234, False),
    ],
)
def test_a_number_with_two_readings_is_never_guessed_in_silence(text, habits, number, in_doubt):
    values = read(text, **habits)
    assert (values.numbers[0], values.setting == "decimal", text in values.remark) == (number, in_doubt, in_doubt)


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%d-%b-%y", "%A, %B %d, %Y"],
)
@pytest.mark.parametrize("clock", ["", " %H:%M:%S", " %I:%M:%S %p"])
def test_dates_read_back(form, clock):
    moments = [datetime.datetime(1999, 1, 2, 0, 4, 5) + datetime.timedelta(47 * n, 43200 * n) for n in range(9)]
    values = read(*(moment.strftime(form + clock) for moment in moments))
    assert list(map(date_text, values.numbers)) == [str(moment if clock else moment.date()) for moment in moments]
    assert not values.remark


def test_time_zones_are_brought_to_one():
    texts = ["2024-01-01T12:00:00Z", "2024-01-01T13:00:00+01:00", "2024-01-01 06:30-0530"]
    assert {date_text(parse_date(text, True)) for text in texts} == {"2024-01-01 12:00:00"}


def test_a_date_with_two_readings_is_never_guessed_in_silence():
    guessed, chosen = read("01/02/2024", "03/04/2024"), read("01/02/2024", "03/04/2024", day_first=False)
    assert (guessed.setting, date_text(guessed.numbers[0])) == ("day_first", "2024-02-01")
    assert (chosen.setting, date_text(chosen.numbers[0])) == (None, "2024-01-02")


@pytest.mark.parametrize(
    "texts",
    [
        ["1.2.3", "1.2.10"],
        ["A1", "B2"],
        ["1.png", "2.png"],
        ["1a", "2b", "3c"],
        ["1", "2", "3", "4+"] * 5,
        ["3_1", "3_2"],
        ["10-20", "20-30"],
    ],
)
def test_codes_stay_categories(texts):
    assert read(*texts * 2).kind == "category"


def test_none_and_minus_are_categories_and_na_can_be():
    values = read("None", "-", "+", "NA", "", "+")
    assert (values.names(False).names, values.names(True).names) == (("+", "-", "None"), ("+", "-", "NA", "None"))


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M:%S.%f", "%m/%d/%y %H:%M:%S,%f", "%d.%m.%Y %H:%M", "%d %b %Y %H:%M"])
def test_a_logs_timestamps_are_read_by_the_day(form):
    moments = [datetime.datetime(2024, 1, 30) + datetime.timedelta(seconds=9999.25 * n) for n in range(50)]
    texts = [moment.strftime(form).replace(" 0", " ") for moment in moments]
    written = np.array([datetime.datetime.strptime(text, form) for text in texts], "datetime64[us]")
    assert split_stamps(Cells.of(texts)) is not None
    np.testing.assert_allclose(read(*texts).numbers, written.astype(np.int64) / 86400e6, rtol=0, atol=1e-9)
    np.testing.assert_array_equal(read(*texts, "").numbers[:-1], read(*texts).numbers)
