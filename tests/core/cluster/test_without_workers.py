"""What can be judged in this process."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import LayerloomError, SettingError
from layerloom.core.cluster.site import Site
from layerloom.core.training.convergence import Convergence
from layerloom.core.training.machine import Machine
from layerloom.core.training.trainer import Trainer
from support.clusters import DATA, distance, smooth
from support.sessions import go


@pytest.mark.parametrize(
    ("typed", "address"),
    [(" lab-1 ", "lab-1:8786"), ("TLS://lab:99/", "tls://lab:99"), ("tcp://[::1]:1", "tcp://[::1]:1")],
)
def test_an_address_is_completed(typed, address):
    assert Site(cluster=typed).cluster == address


@pytest.mark.parametrize(
    "choices",
    [
        *({"cluster": text} for text in (" ", "http://lab:8787", "lab:0", "lab:65536", "lab:x", "a b", None, 8786)),
        *({"workers": count} for count in (-1, 257, 1.0, True, "2")),
        {"device": "gpu"},
        {"workers": 2, "cluster": "lab"},
        {"workers": 2, "merge_every": 0},
        {"merge_every": 2},
    ],
)
def test_a_site_that_makes_no_sense_is_refused(choices):
    with pytest.raises(SettingError):
        Site(**choices)


def test_a_local_run_imports_no_dask():
    code = "import sys, layerloom.app.cli; assert not {'dask', 'distributed'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_missing_extra_and_float64_are_named(monkeypatch):
    with pytest.raises(LayerloomError, match="Set the precision to float32"):
        Trainer(smooth(precision="float64"), DATA, site=Site(workers=2))
    monkeypatch.setattr("layerloom.core.extras.find_spec", lambda module: None)
    with pytest.raises(LayerloomError, match=r'pip install .*"distributed'):
        Trainer(smooth(), DATA, site=Site(workers=2))


def test_shares_of_a_gradient_make_the_step():
    project = smooth(optimizer="adam", clip=0.1, threads=2, flip="both", weight_decay=0.1)
    whole, shared, rows = Machine(project, DATA, {}), Machine(project, DATA, {}), DATA.train.rows[:10]
    for step in range(3):
        expected = whole.learner.train(rows[None], step, np.array([0.01]))
        (first, a), (second, b) = (shared.learner.gradients(rows, step, each) for each in (slice(0, 3), slice(3, 10)))
        shared.learner.apply({weight: 0.3 * a[weight] + 0.7 * b[weight] for weight in a}, step, 0.01)
        assert np.concatenate([first.losses, second.losses], 2) == pytest.approx(expected.losses, rel=1e-4)
    assert distance(whole.engine.weights(), shared.engine.weights()) < 1e-5
    whole.close()
    shared.close()


@pytest.mark.parametrize(
    ("errors", "verdict_after"), [([4, 2, 2, 1, 1, 2, 1, 3, 0, 0], 8), ([1] * 10, None), ([1, 9, 1, 1], None)]
)
def test_horns_rule_of_convergence(errors, verdict_after):
    rule, verdicts = Convergence(), []
    for error in errors:
        rule = Convergence.from_array(rule.to_array())
        rule.add(np.array([error], float), 2)
        verdicts.append(rule.is_reached)
    assert verdicts == [verdict_after is not None and step >= verdict_after for step in range(1, len(errors) + 1)]


def test_a_run_ends_with_the_epoch_in_which_it_converges():
    with Trainer(smooth(epochs=20), DATA) as trainer:
        losses = []
        while not trainer.finished:
            losses += trainer.advance().losses.tolist()
    means = np.reshape(losses, (-1, 5)).mean(1)
    step = 5 * (2 + int(np.argmax(np.diff(means) > 0)))
    project = smooth(epochs=20, convergence=5)
    for pause in (step - 2, step):
        with Trainer(project, DATA) as trainer:
            go(trainer, pause)
            checkpoint = trainer.checkpoint()
        with Trainer.resume(project, DATA, checkpoint) as trainer:
            go(trainer)
            assert trainer.has_converged
            assert trainer.epochs_done == -(-step // 6) < 20


def test_a_parcel_carries_mapped_and_strided_arrays_in_pieces(tmp_path, monkeypatch):
    parcel = pytest.importorskip("layerloom.core.cluster.parcel")
    monkeypatch.setattr(parcel, "PIECE_BYTES", 1000)
    monkeypatch.setattr(parcel, "MOST_IN_MEMORY", 10_000)
    numbers = np.arange(12_000, dtype=np.float32).reshape(40, 30, 10)
    np.save(tmp_path / "x.npy", numbers)
    arrays = {"mapped": np.load(tmp_path / "x.npy", mmap_mode="r"), "turned": numbers[:2].swapaxes(1, 2)}
    sent = parcel.Parcel(replace(DATA.train, inputs=arrays | {"none": numbers[:0]}))
    assert numbers.nbytes in sent.sizes, "the mapped array is sent as it lies"
    delivery = parcel.Delivery(sent.sizes, str(tmp_path))
    for piece in sent.pieces():
        assert len(piece[2]) <= 1000
        delivery.add(*piece)
    assert all(np.array_equal(delivery.value().inputs[name], array) for name, array in arrays.items())
