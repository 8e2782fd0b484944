import pytest

from layerloom.core import SettingError
from layerloom.core.layers.registry import built_in_kinds
from layerloom.core.sweeps.planning import Wish
from layerloom.core.sweeps.ranges import named_range, values_of, with_values
from layerloom.core.sweeps.record import FoldResult, SweepRecord, Trial
from layerloom.core.sweeps.values import Span, read_values, suggested
from layerloom.core.training.settings import TrainingSettings
from support.sweeping import small_model

PROJECT = small_model().project


def read(name, text):
    return values_of(PROJECT, named_range(PROJECT, name, text))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("learning-rate", "1e-4..0.1", Span(0.0001, 0.1, whole=False, log=True)),
        ("learning_rate", " 0,001 to 0,01 ", Span(0.001, 0.01, whole=False, log=True)),
        ("learning-rate", "0.001...0.1:linear:3", Span(0.001, 0.1, whole=False, log=False, points=3)),
        ("noise", "0..0.5", Span(0, 0.5, whole=False, log=False)),
        ("dense1.units", "8..64 log 4", Span(8, 64, whole=True, log=True, points=4)),
        ("learning-rate", "0,1; 1e-2", ("0.1", "0.01")),
        ("optimiser", "Adam, sgd,", ("adam", "sgd")),
        ("clip", "off,1", ("off", "1")),
        ("weight-decay", "auto,0.1", ("auto", "0.1")),
        ("dense1.bias", [True, False], ("true", "false")),
        ("loss", "mse,cross-entropy", ("mse", "cross-entropy")),
    ],
)
def test_what_is_typed(name, text, expected):
    assert read(name, text) == expected


def test_grids_of_spans_are_round_and_keep_their_ends():
    assert read("learning-rate", "0.0001..0.1:4").grid() == ("0.0001", "0.001", "0.01", "0.1")
    assert read("dense1.units", "1..3").grid() == ("1", "2", "3")
    assert read("step-factor", "0.9991..0.9999:3").grid() == ("0.9991", "0.9995", "0.9999")


@pytest.mark.parametrize(
    ("ranges", "words"),
    [
        ({"learnig-rate": "1,2"}, "Did you mean “learning-rate”"),
        ({"units": "1,2"}, "dense1.units, dense2.units"),
        ({"dense9.units": "1,2"}, "no layer “dense9”"),
        ({"tanh1.units": "1,2"}, "“tanh1” has no setting"),
        ({"learning-rate": "0..1"}, "above 0"),
        ({"learning-rate": "nan..1"}, "must be a number"),
        ({"learning-rate": "0.1..0.01"}, "lower number to the higher"),
        ({"learning-rate": "0.1.."}, "must be a number"),
        ({"learning-rate": "0.1..1:cubic"}, "log, linear"),
        ({"learning-rate": 0.1}, "a list of values"),
        ({"noise": "0..1:log"}, "above 0"),
        ({"noise": "0,001, 0,01"}, "semicolons"),
        ({"epochs": ""}, "Give the values"),
        ({"optimizer": "adam..sgd"}, "plain numbers"),
        ({"momentum": "0.5,0.9"}, "no effect"),
        ({"dense*.units": "3,4", "dense1.units": "5,6"}, "two ranges"),
        ({"seed": "0..999:50", "epochs": "1..999:50 linear"}, "2,500 trials"),
    ],
)
def test_refusals(ranges, words):
    with pytest.raises(SettingError, match=words):
        Wish([named_range(PROJECT, *each) for each in ranges.items()], method="grid").settle(PROJECT)


def test_a_setting_may_depend_on_another_that_varies():
    ranges = [named_range(PROJECT, "momentum", "0.5,0.9"), named_range(PROJECT, "optimizer", "adam,momentum")]
    assert Wish(ranges).settle(PROJECT) == ("grid", 4)


@pytest.mark.parametrize("name", ["dense*.units", "dense1+dense2.units"])
def test_several_layers_take_one_value(name):
    chosen = named_range(PROJECT, name, "5,6")
    graph = with_values(PROJECT, [chosen], {chosen.name: "6"}).graph
    assert [graph.node(key).layer.units for key in ("dense1", "dense2")] == [6, 6]


def test_every_setting_has_a_suggestion_that_reads_back():
    for owner in (TrainingSettings, *built_in_kinds().values()):
        for field in (field for field in owner.fields() if field.kind != "grid"):
            assert read_values(field, suggested(field, field.default)), (owner, field.name)


@pytest.mark.parametrize(("key", "sign"), [("accuracy", 1), ("map50", 1), ("rmse", -1)])
def test_the_best_trade_offs(key, sign):
    points = [(0.9, 100), (0.8, 50), (0.7, 60), (0.9, 80), (0.5, 10), (0.4, 10), (0.95, 500)]
    trials = [
        Trial(number, {}, "finished", "", size, 1, (FoldResult(0, 1, 1, {key: sign * score, "loss": number}),))
        for number, (score, size) in enumerate(points, 1)
    ]
    record = SweepRecord(id="", started="", trials=trials)
    assert [trial.number for trial in record.trade_offs("parameters")] == [5, 2, 4, 7]
    assert [record.best] == record.trade_offs("operations") == [trials[6]]
