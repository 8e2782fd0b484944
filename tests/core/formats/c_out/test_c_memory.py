"""The planner, from shapes alone."""

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.formats.c_out.calls import Call, Place
from layerloom.core.formats.c_out.footprint import footprint
from layerloom.core.formats.c_out.memory import lay_out
from layerloom.core.formats.c_out.plan import float_plan
from support.random_graphs import varied_graph


def sizes(shape, *layers, int8=False):
    return footprint(ll.analyse(ll.chain(ll.Input(shape), *layers, ll.Output("mse"))), int8)


def test_a_chain_needs_only_its_largest_pair_of_neighbours():
    found = sizes((7,), *(ll.Dense(units) for units in (100, 30, 60, 90, 45, 100, 2)))
    assert found.ram == 4 * (60 + 90)
    assert found.flash == 4 * (8 * 100 + 101 * 30 + 31 * 60 + 61 * 90 + 91 * 45 + 46 * 100 + 101 * 2)
    assert (found.input_bytes, found.output_bytes) == (28, 8)
    assert max(found.layers, key=lambda cost: cost.flash).name == "dense4"


def test_what_can_be_done_in_place_or_in_passing_takes_no_room():
    assert sizes((9,), ll.Dense(50), ll.BatchNorm(), ll.ReLU(), ll.LayerNorm(), ll.Softmax()).ram == 0
    assert sizes((1, 20, 20), ll.Conv2d(32, 3, padding=1), ll.ReLU(), ll.MaxPool2d(2)).ram == 4 * 20 * 20
    assert sizes((1000, 3), ll.LSTM(8)).ram == 4 * 10 * 8
    separable = ll.Conv2d(32, 3, padding=1), ll.Conv2d(32, 3, padding=1, groups="depthwise"), ll.Conv2d(32, 1)
    assert sizes((1, 10, 10), *separable, ll.Dense(2)).ram <= 4 * 34 * 100


def test_batch_norm_costs_only_a_bias_and_int8_a_quarter():
    layers = ll.Conv2d(64, 3, bias=False), ll.BatchNorm(), ll.ReLU(), ll.Dense(10)
    floats, integers = sizes((8, 9, 9), *layers), sizes((8, 9, 9), *layers, int8=True)
    assert floats.flash == 4 * (64 * 72 + 64 + 64 * 49 * 10 + 10) + 60
    assert integers.flash == 64 * 72 + 64 * 49 * 10 + 8 * (64 + 10) + 60 + 2 * 16


def test_a_network_too_large_for_this_computer_is_sized_all_the_same():
    assert sizes((40_000,), *[ll.Dense(40_000, bias=False)] * 50).flash == 50 * 4 * 40_000**2
    assert "32-bit index" in sizes((50_000,), ll.Dense(50_000))[0].reason


@pytest.mark.parametrize("seed", range(40))
def test_no_call_writes_over_what_is_still_needed(seed):
    """Marks each byte with its owner, and replays the calls."""
    random, made, calls = np.random.default_rng(seed), [Place.new(5, parameter="input", caller=True)], []
    for _ in range(30):
        reads = tuple(
            made[-1 - min(int(back), len(made) - 1)] for back in random.geometric(0.6, random.integers(1, 3)) - 1
        )
        way, kind = random.integers(4) if len(reads) == 1 else 0, str(random.choice(["float", "int8_t"]))
        y = Place.new(reads[0].size, reads[0].tensor.type) if way == 1 else Place.new(int(random.integers(1, 50)), kind)
        lead = int(random.integers(20)) if way == 3 else None
        calls.append(Call(("a",), "k", reads, (y,), (), in_place=way == 1, same_start=way == 2, lead=lead))
        made.append(y)
    layout = lay_out(calls)
    owners = np.full(layout.size, -1)

    def span(place):
        tensor = layout.resolve(place).tensor
        assert layout.offsets[tensor] % tensor.itemsize == 0
        return layout.offsets[tensor], layout.offsets[tensor] + tensor.bytes

    for number, call in enumerate(calls, 1):
        start, end = span(call.writes[0])
        for x in (x for x in call.reads if not x.tensor.caller):
            first, last = span(x)
            assert (owners[first:last] == made.index(x)).all()
            same = start == first and (call.in_place or call.same_start)
            assert end <= first or last <= start or same or (call.lead is not None and start + call.lead <= first)
        assert end <= layout.size
        owners[start:end] = number


def test_random_graphs_are_packed_close_to_the_least_possible():
    layouts = [float_plan(ll.analyse(varied_graph(seed, 20)), {}).layout for seed in range(12)]
    assert sum(each.size for each in layouts) <= 1.05 * sum(max(each.in_use) for each in layouts)
