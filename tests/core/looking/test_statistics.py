import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.graph.analysis import analyse
from layerloom.core.looking.gradients import tints
from layerloom.core.looking.over_time import Chronicle, count_values, on_common_bins
from layerloom.core.looking.structure import unit_axis
from layerloom.core.looking.units import activation_of, unit_health
from support.looking import KeptMoments


@pytest.mark.parametrize("seed", range(20))
def test_histograms_of_any_scales_merge_into_numpys_counts(seed):
    random = np.random.default_rng(seed)
    arrays = [random.normal(random.choice([0, 5]), random.choice([0, 1e-6, 1, 1e9]), 500) for _ in range(3)]
    arrays[0][:2] = np.nan, np.inf
    edges, counts = on_common_bins([count_values(array) for array in arrays])
    assert len(edges) <= 67
    for array, row in zip(arrays, counts, strict=True):
        assert np.array_equal(row, np.histogram(array[np.isfinite(array)], edges)[0])
        assert row.sum() == np.isfinite(array).sum()


def test_a_chronicle_reads_each_moment_once_and_forgets_what_was_thinned():
    moments = KeptMoments({step: {"a": step} for step in range(0, 50, 10)})
    chronicle = Chronicle(moments, paired=True)

    def change(weights, earlier):
        return earlier and (weights["a"] - earlier[0]["a"], earlier[1])

    assert chronicle.read(change, -1) == {} and not chronicle.is_complete
    assert chronicle.read(change, 60) == dict.fromkeys((10, 20, 30, 40), (10, 10)) and chronicle.is_complete
    del moments.kept[20]
    moments.reads = 0
    assert chronicle.read(change, 60) == {10: (10, 10), 30: (20, 20), 40: (10, 10)}
    assert moments.reads == 2


def health(layer, batch):
    graph = ll.chain(ll.Input((3,)), ll.Dense(4), ll.BatchNorm(), layer)
    activation = activation_of(analyse(graph), graph.node("dense1").id)
    assert activation.layer == graph.nodes[-1].id
    return unit_health(activation, np.array(batch, float))


def test_a_rectifier_is_dead_if_it_is_never_on():
    for layer in (ll.ReLU(), ll.LeakyReLU()):
        found = health(layer, [[0, 1, 0, -0.1], [0, 2, 3, -0.2]])
        assert found.dead.tolist() == [True, False, False, True] and not found.saturated.any()
        assert found.responsive.tolist() == [0, 1, 0.5, 0]


def test_a_bounded_unit_is_saturated_if_it_stays_at_either_end():
    found = health(ll.Tanh(), [[0.99, 1, 0.99, 0.3], [-0.99, 1, 0.1, 0.3]])
    assert found.saturated.tolist() == [True, True, False, False]
    assert found.dead.tolist() == [False, False, False, True]


@pytest.mark.parametrize(("shape", "layer", "axis"), [((20, 4), ll.Conv1d(30, 1), 0), ((4, 20), ll.SelfAttention(), 1)])
def test_units_lie_along_the_axis_that_the_layers_treat_as_such(shape, layer, axis):
    analysis = analyse(ll.chain(ll.Input(shape), layer, ll.ReLU()))
    assert [unit_axis(analysis, facts.values[0]) for facts in analysis.facts.values()] == [axis] * 3


def test_patches_that_become_a_sequence_have_steps_first_after_the_permutation():
    patches = ll.Input((1, 8, 8)), ll.Conv2d(12, 4, stride=4), ll.Reshape((12, 4))
    analysis = analyse(ll.chain(*patches, ll.Permute((1, 0)), ll.ReLU(), ll.SelfAttention()))
    assert [unit_axis(analysis, facts.values[0]) for facts in analysis.facts.values()][2:] == [0, 1, 1, 1]


def test_tints_fall_by_a_quarter_with_each_power_of_ten():
    found = tints({"a": 5, "b": 0.05, "c": 1e-9, "d": 0, "e": np.nan})
    assert found == pytest.approx({"a": 1, "b": 0.5, "c": 0, "d": 0, "e": 1})
