"""Comparing weights, and resetting them."""

from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import BatchNorm, Dense, GraphError, Input, Model, Output, Project, SettingError, analyse, chain
from layerloom.core.weights import complete_weights


def model(*layers, **changes):
    """Each has ids of its own. `changes` adds to the last number of the batch norm's arrays."""
    graph = chain(Input((3,)), *(layers or (Dense(4), BatchNorm())), Output())
    weights = complete_weights(analyse(graph), {}, 0)
    for name, change in changes.items():
        weights[graph.node("norm1").id][name][-1] += change
    return Model(Project(graph), weights, weights)


def found(first, second, tolerance=1e-6):
    return [(each.name, each.largest, each.message) for each in first.compare_weights(second, tolerance).differences]


def test_the_tolerance_is_inclusive_and_running_statistics_count():
    assert model().compare_weights(model(), 0).same
    assert model().compare_weights(model(running_var=0.25), 0.25)
    assert not model().compare_weights(model(running_var=0.25), 0.24)
    assert found(model(), model(running_var=0.25)) == [
        ("norm1.running_var", 0.25, "“norm1.running_var” differs by up to 0.25, in 1 of 4 numbers.")
    ]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_what_is_not_finite_equals_nothing(bad):
    message = "“norm1.bias” has NaN or infinite values in the first and the second."
    assert found(model(bias=bad), model(bias=bad), np.inf) == [("norm1.bias", None, message)]


def test_extra_layers_and_other_shapes_differ():
    assert found(model(Dense(4)), model(Dense(4), Dense(2, bias=False))) == [
        ("dense2.weight", None, "Only the second has “dense2.weight”.")
    ]
    assert len(found(model(), model(Dense(4)))) == 4
    assert found(model(Dense(4)), model(Dense(5)))[0][2] == "“dense1.weight” is 4×3 in the first and 5×3 in the second."


def test_weights_behind_a_broken_wire_are_compared_too():
    def cut(whole):
        graph = whole.project.graph
        return replace(whole, project=Project(graph.disconnect(graph.wires[0])))

    assert [name for name, *_ in found(cut(model()), cut(model(bias=1)))] == ["norm1.bias"]


@pytest.mark.parametrize("tolerance", [-1, np.nan])
def test_a_tolerance_that_means_nothing_is_refused(tolerance):
    with pytest.raises(SettingError, match="at least 0"):
        model().compare_weights(model(), tolerance)


def test_reset_returns_the_chosen_layers_to_their_start():
    changed = model(bias=1, running_mean=2)
    assert changed.reset("norm1").compare_weights(model(), 0).same
    assert len(found(changed.reset("dense1"), model())) == 2
    assert changed.reset("dense1").untrained_layers == ("dense1",)
    assert list(changed.reset("dense1").given) == [changed.project.graph.node("norm1").id]
    assert changed.reset().weights == changed.reset().given == {}
    with pytest.raises(GraphError, match="no layer “conv1”"):
        changed.reset("conv1")
