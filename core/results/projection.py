"""A layer's outputs for many samples, flattened to a plane by principal components."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Split
from layerloom.core.graph.analysis import Analysis
from layerloom.core.results.network import Network, Runner

MOST_SAMPLES = 2000
_LEAST_SAMPLES = 20
_MOST_NUMBERS = 1 << 24
_BLOCK, _DEPTH = 8, 10


@dataclass(frozen=True, eq=False)
class Projection:
    """`points[i]` stands for `split.rows[samples[i]]`. `shares` is how much of the variance each axis holds."""

    samples: Array
    points: Array
    shares: tuple[float, float]
    dimensions: int


def telling_layer(analysis: Analysis) -> str:
    """The layer whose outputs the last one with weights decides on."""
    weighted = [node for node in analysis.network if analysis.facts[node.id].weights]
    wires = analysis.graph.wires_into((weighted or analysis.outputs)[-1].id)
    return wires[0].source if wires else analysis.inputs[0].id


def project_layer(
    runner: Runner, network: Network, layer: str, split: Split, previous: Projection | None = None
) -> Projection:
    """Of a large split it takes the same random part each time. Samples whose outputs are not finite are left out."""
    value = network.analysis.facts[layer].values[0]
    most = min(MOST_SAMPLES, max(_LEAST_SAMPLES, _MOST_NUMBERS // value.size))
    samples = np.sort(np.random.default_rng(0).permutation(len(split))[:most])
    batches = runner.batches(network, split, split.rows[samples], [value])
    outputs = np.concatenate([values.reshape(len(rows), -1) for rows, (values,) in batches])
    finite = np.isfinite(outputs).all(1)
    if not finite.all():
        samples, outputs = samples[finite], outputs[finite]
    points, shares = principal_components(outputs)
    if previous is not None:
        _, ours, theirs = np.intersect1d(samples, previous.samples, return_indices=True)
        points *= np.where((points[ours] * previous.points[theirs]).sum(0) < 0, -1, 1)
    return Projection(samples, points, shares, value.size)


def principal_components(rows: Array) -> tuple[Array, tuple[float, float]]:
    """Each row's place along the two leading components, and their shares. The longer tail of each points up."""
    points = np.zeros((len(rows), 2))
    # Brought down to 1 first, so that the outputs of a diverging run can still be squared.
    reach = max(-float(rows.min(initial=0)), float(rows.max(initial=0)))
    if not reach or (rows == rows[0]).all():
        return points, (0.0, 0.0)
    centred = rows / reach
    centred -= centred.mean(0, np.float64).astype(centred.dtype)
    basis = _leading_space(centred) if min(rows.shape) > _BLOCK * _DEPTH else None
    small = centred if basis is None else basis.T @ centred
    left, strengths, _ = np.linalg.svd(small.astype(np.float64), full_matrices=False)
    leading = left[:, :2] * strengths[:2]
    points[:, : leading.shape[1]] = leading if basis is None else basis @ leading
    points *= np.where((points**3).sum(0) < 0, -1, 1)
    first, second = (points**2).sum(0) / np.einsum("ij,ij->i", centred, centred).sum(dtype=np.float64)
    return points * reach, (float(first), float(second))


def _leading_space(centred: Array) -> Array:
    """Orthonormal columns that span the leading left singular vectors: a block Krylov space, cheaper than an SVD."""
    block = np.random.default_rng(0).standard_normal((len(centred), _BLOCK)).astype(centred.dtype)
    blocks: list[Array] = []
    for _ in range(_DEPTH):
        block = centred @ (centred.T @ block)
        for earlier in blocks:
            block -= earlier @ (earlier.T @ block)
        block = np.linalg.qr(block)[0]
        blocks.append(block)
    return np.asarray(np.linalg.qr(np.hstack(blocks))[0])
