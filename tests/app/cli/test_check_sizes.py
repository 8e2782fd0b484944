"""The RAM and flash in `layerloom check`."""

from layerloom import core as ll
from layerloom.core.project import Budget
from support.commands import run, run_json


def saved(tmp_path, budget, *layers):
    path = tmp_path / "small.layerloom"
    ll.Model(ll.Project(ll.chain(ll.Input((4, 5)), *layers, ll.Dense(3), ll.Output()), budget=budget)).save(path)
    return path


def advice(result):
    return [problem["message"] for problem in result["problems"] if "budget" in problem["message"]]


def test_it_gives_both_sizes_and_advice_when_the_budget_is_passed(tmp_path):
    path = saved(tmp_path, Budget(ram=40, flash=900), ll.Dense(10), ll.ReLU())
    result = run_json("check", path)
    assert result["c"]["float"] == {"ram_bytes": 40, "flash_bytes": 4 * (21 * 10 + 11 * 3)}
    assert result["c"]["int8"]["flash_bytes"] < 400
    assert advice(result) == [
        "As C in float, the network doesn't meet its budget. It needs 72 bytes more flash than the budget of 900."
    ]
    assert "As C in float, it takes 40 bytes of RAM and 972 of flash." in run("check", path).stdout
    assert not advice(run_json("check", saved(tmp_path, Budget(40, 900, int8=True), ll.Dense(10), ll.ReLU())))


def test_a_network_with_no_int8_form_has_no_int8_sizes(tmp_path):
    result = run_json("check", saved(tmp_path, Budget(ram=9999, int8=True), ll.GRU(2)))
    assert result["c"]["float"] and result["c"]["int8"] is None
    assert "“gru1”: GRU has no int8 form." in advice(result)[0]
