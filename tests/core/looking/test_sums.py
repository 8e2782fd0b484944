import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.engine.feed import Feed
from layerloom.core.looking.sums import Arithmetic, explained_operation
from support.layer_cases import CASES, case_graph, case_name
from support.rig import Rig


def explained(rig):
    """The tested layer's arithmetic for one sample, and what the engine made of that sample."""
    layer = rig.graph.node("tested").id
    value = rig.analysis.facts[layer].values[0]
    if (operation := explained_operation(rig.analysis, layer, value)) is None:
        return None, None
    with rig.open() as engine:
        (x, y), _ = engine.forward(Feed(rig.feed.inputs), rig.rows, [operation.x, value])
    return Arithmetic.of(rig.analysis, operation, x[0], rig.weights), y[0]


def test_every_working_comes_to_what_the_engine_computed():
    kinds = set()
    for case in CASES:
        arithmetic, y = explained(Rig(case_graph(*case, stems=False), samples=1))
        if arithmetic:
            places = np.unique([0, y.size - 1, *np.random.default_rng(0).integers(y.size, size=12)])
            results = [arithmetic.working(place).result for place in places]
            np.testing.assert_allclose(results, y.flat[places], rtol=1e-3, atol=1e-4, err_msg=case_name(case))
            kinds.add(type(case[0]))
    assert kinds >= {ll.Dense, ll.Conv1d, ll.Conv2d, ll.ConvTranspose2d, ll.MaxPool2d, ll.AvgPool2d, ll.ReLU}


@pytest.mark.parametrize("bias", [False, True])
def test_the_patch_kernel_and_sum_are_pytorchs(bias):
    torch = pytest.importorskip("torch")
    geometry = {"stride": (2, 3), "padding": (2, 1), "dilation": (2, 1)}
    rig = Rig(case_graph(ll.Conv2d(6, (3, 2), groups=2, bias=bias, **geometry), [(4, 7, 8)], stems=False), samples=1)
    arithmetic, y = explained(rig)
    weights = {name: torch.tensor(array) for name, array in rig.weights[rig.graph.node("tested").id].items()}
    x = torch.tensor(arithmetic.x[None]).double()
    expected = torch.nn.functional.conv2d(x, **weights, groups=2, **geometry).numpy().ravel()
    patches = torch.nn.functional.unfold(x, (3, 2), **geometry).numpy().reshape(2, 2, 3, 2, -1)
    for place in range(y.size):
        working, (channel, pixel) = arithmetic.working(place), divmod(place, y[0].size)
        assert np.array_equal(working.patch, patches[channel // 3, ..., pixel])
        assert np.array_equal(working.kernel, weights["weight"][channel])
        assert working.bias == (weights["bias"][channel].item() if bias else None)
        assert working.result == pytest.approx(expected[place])
        assert np.array_equal(working.source[0][working.read], working.patch[0][working.patch[0] != 0])
