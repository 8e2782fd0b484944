import math
from typing import get_args

import numpy as np
import pytest

from layerloom.core import BatchNorm, Conv2d, ConvTranspose2d, Dense, Input, analyse, chain
from layerloom.core.program.initialisers import Rule
from layerloom.core.weights import complete_weights


def drawn(layer, shape):
    (arrays,) = complete_weights(analyse(chain(Input(shape), layer)), {}, 0).values()
    return arrays


@pytest.mark.parametrize("rule", get_args(Rule))
@pytest.mark.parametrize("which", ["weight", "bias"])
@pytest.mark.parametrize(("kind", "shape"), [(Dense, (7,)), (Conv2d, (2, 4, 4)), (ConvTranspose2d, (2, 4, 4))])
def test_each_rule_draws_what_pytorch_draws(rule, which, kind, shape):
    from support.in_torch import torch

    arrays = drawn(kind(6000, **{f"{which}_init": rule, f"{which}_scale": 0.5}), shape)
    torch.manual_seed(0)
    start = {
        "xavier": torch.nn.init.xavier_uniform_,
        "he": torch.nn.init.kaiming_normal_,
        "lecun": lambda tensor: torch.nn.init.kaiming_uniform_(tensor, math.sqrt(5)),
        "gaussian": torch.nn.init.normal_,
        "uniform": lambda tensor: torch.nn.init.uniform_(tensor, -1, 1),
        "constant": torch.nn.init.ones_,
    }[rule]
    theirs, levels = 0.5 * start(torch.empty(arrays["weight"].shape)).numpy(), [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98]
    np.testing.assert_allclose(np.quantile(arrays[which], levels), np.quantile(theirs, levels), atol=0.1 * theirs.std())
    other = "bias" if which == "weight" else "weight"
    np.testing.assert_array_equal(arrays[other], drawn(kind(6000), shape)[other])


def test_batch_norm_starts_as_the_identity():
    arrays = {name: array.tolist() for name, array in drawn(BatchNorm(), (2,)).items()}
    assert arrays == {"weight": [1, 1], "bias": [0, 0], "running_mean": [0, 0], "running_var": [1, 1]}
