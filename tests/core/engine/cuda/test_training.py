"""Whole runs: as on the processor, from one device to the other, and short of memory."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.cluster.site import Site
from layerloom.core.engine import open_engine, open_engine_on
from layerloom.core.engine.cuda import engine as cuda_engine
from layerloom.core.engine.cuda.learner import Learner
from layerloom.core.engine.cuda.opening import open_device
from layerloom.core.engine.devices import DeviceError, DeviceFullError, devices
from layerloom.core.graph.analysis import analyse
from layerloom.core.program.augmentation import Augmentation
from layerloom.core.program.optimiser import Optimiser
from layerloom.core.training import guard
from layerloom.core.training.feeding import split_feed, with_augmentation
from layerloom.core.training.rate_finder import sweep_rates
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.trainer import Trainer
from layerloom.core.transfer.caching import CachingEngine
from layerloom.core.transfer.features import shared_results
from layerloom.core.weights import complete_weights
from support.commands import PROGRAM, refusal, run_json
from support.cuda_rig import ON_CARD, SAMPLES, assert_devices_train_alike, on_cuda
from support.datasets import same_weights, save_npz, stripes
from support.detectors import BoxRig, proposal_graph
from support.rig import Rig, assert_close

EVERYTHING = Augmentation(True, True, 0.2, 0.3, 40, 0.3, 0.4, 0.2)
NETWORK = ll.chain(
    ll.Input((1, 4, 4)), ll.Conv2d(2, 3), ll.BatchNorm(), ll.ReLU(), ll.Dropout(0.2), ll.Dense(2), ll.Output()
)
BATCHES = np.random.default_rng(0).integers(6, size=(87 if ON_CARD else 2, 4))


@pytest.fixture
def card_of(monkeypatch):
    """Gives the engine a device with only so many bytes."""

    def limit(size):
        def opened():
            device = open_device()
            allocate, free, held = device.allocate, device.free, set()

            def allocate_within(wanted):
                if wanted > device.free_bytes():
                    raise DeviceFullError("The graphics card's memory is full.")
                held.add(span := allocate(wanted))
                return span

            device.free_bytes = lambda: size - sum(span.size for span in held)
            device.allocate, device.free = allocate_within, lambda span: (held.remove(span), free(span))
            return device

        monkeypatch.setattr(cuda_engine, "open_device", opened)

    return limit


@pytest.fixture
def project(tmp_path):
    x, y = stripes(12, 4, 4)
    data = ll.load_data(save_npz(tmp_path / "stripes.npz", x=x, y=y), validation=0.3)
    training = TrainingSettings(epochs=2, batch_size=5, learning_rate=0.1, optimizer="momentum")
    ll.Model(ll.Project(NETWORK, data=data.recipe, schema=data.schema, training=training)).save(
        tmp_path / "p.layerloom"
    )
    return tmp_path / "p.layerloom"


@pytest.mark.parametrize("share", [slice(None), slice(1, 3)], ids=["whole", "a worker's share"])
def test_steps_see_the_processors_batches_masks_and_augmentation(share):
    rig = Rig(NETWORK, 6, class_weights=np.array([0.5, 2]))
    assert_devices_train_alike(rig, BATCHES, feed=with_augmentation(rig.feed, EVERYTHING), share=share)


def test_boxes_follow_augmentation_and_are_sampled_as_on_the_processor():
    rig = BoxRig(proposal_graph(picture=(8, 12), sampled=8), 6)
    feed = with_augmentation(rig.feed, replace(EVERYTHING, noise=0))
    assert_devices_train_alike(rig, BATCHES[:2], feed=feed, share=slice(1, 3))


def test_data_that_does_not_fit_is_sent_call_by_call(card_of):
    rig = Rig(ll.chain(ll.Input((3,)), ll.Dense(2), ll.Output("mse")), 100_000)
    card_of(1_000_000)
    assert_devices_train_alike(rig, BATCHES * 9_999, optimiser=Optimiser("adam"))


def test_data_that_fits_is_sent_once_unless_it_may_change():
    rig = Rig(ll.chain(ll.Input((3,)), ll.Dense(2), ll.Output()), 4)
    for is_fixed in (True, False):
        ((layer, numbers),) = rig.feed.inputs.items()
        feed = replace(rig.feed, inputs={layer: replace(numbers, array=numbers.array.copy(), is_fixed=is_fixed)})
        with on_cuda(rig) as engine:
            learner = engine.learner(feed, Optimiser(), batch=4, shards=1, seed=0)
            before = learner.loss(rig.rows)
            feed.inputs[layer].array[:] = 0
            assert (learner.loss(rig.rows) == before) == is_fixed


def test_a_snapshot_keeps_its_moment_and_a_gradient_can_be_applied():
    rig = Rig(ll.chain(ll.Input((3,)), ll.Dense(2), ll.Output()), SAMPLES)
    with on_cuda(rig) as engine, on_cuda(rig) as other:
        before, learner = engine.weights(), rig.learner(engine)
        learner.apply(learner.gradients(rig.rows)[1], 0, 0.1)
        rig.learner(other).train(rig.rows[None], 0, np.array([0.1]))
        after, stepped = engine.weights(), other.weights()
    assert same_weights(after, stepped)
    for weight in rig.trainable:
        np.testing.assert_array_equal(
            before[weight.layer][weight.name], np.float32(rig.weights[weight.layer][weight.name])
        )


def test_the_command_trains_as_on_the_processor(project):
    results = {}
    for device in ("cuda", "cpu"):
        epochs = run_json("train", project, "--device", device)["epochs"]
        results[device] = (
            [[each[key] for key in ("loss", "accuracy", "validation_loss")] for each in epochs],
            ll.load(project),
        )
    assert_close(np.array(results["cuda"][0]), np.array(results["cpu"][0]), 1e-4)
    assert results["cuda"][0][1][0] < results["cuda"][0][0][0]
    assert results["cuda"][1].project == results["cpu"][1].project
    assert results["cuda"][1].compare_weights(results["cpu"][1], 1e-4).same


def test_a_run_goes_from_one_device_to_the_other_and_back(project):
    project = ll.load(project).project
    data = ll.load_data(project.data.source, validation=0.3)
    with Trainer(project, data) as trainer:
        checkpoint = trainer.checkpoint()
        while not trainer.finished:
            trainer.advance()
        expected = trainer.snapshot().weights
    for device, until in (("cuda", 1), ("cpu", 3), ("cuda", 4)):
        with Trainer.resume(project, data, checkpoint, site=Site(device)) as trainer:
            while trainer.step < until:
                trainer.advance(1)
            checkpoint = trainer.checkpoint()
    for layer, arrays in expected.items():
        for name, array in arrays.items():
            assert_close(checkpoint.weights[layer][name], array, 1e-4, name)


def test_too_little_memory_names_a_batch_size_that_fits_and_loses_nothing(tmp_path, card_of):
    graph, path = ll.chain(ll.Input((1, 4, 4)), ll.Dense(50), ll.Dense(2), ll.Output()), tmp_path / "p.layerloom"
    x, y = stripes(5000, 4, 4)
    data = ll.load_data(save_npz(tmp_path / "stripes.npz", x=x, y=y))
    ll.Model(ll.Project(graph, data=data.recipe)).save(path)
    card_of(400_000)
    before, message = path.read_bytes(), refusal("train", path, "--device", "cuda", "--batch-size", 4000)
    assert path.read_bytes() == before
    fitting = int(re.search(r"too little for batches of 4,000\. A batch size of (\d+) would fit\.", message)[1])
    project = ll.Project(graph, training=TrainingSettings(batch_size=fitting))
    with Trainer(project, data, site=Site("cuda")) as trainer:
        assert not ON_CARD or np.isfinite(trainer.advance().losses).all()
    with pytest.raises(DeviceFullError, match=f"A batch size of {fitting} would fit"):
        Trainer(replace(project, training=TrainingSettings(batch_size=2 * fitting)), data, site=Site("cuda"))
    card_of(1000)
    assert "No batch size would fit" in refusal("train", path, "--device", "cuda")


def test_a_run_that_may_start_has_room_for_an_epochs_last_batch(card_of):
    rig, accepted = Rig(ll.chain(ll.Input((100,)), ll.Dense(100), ll.Output("mse")), 4), []
    for size in range(300_000, 700_000, 50_000):
        card_of(size)
        with on_cuda(rig) as engine:
            try:
                learner = engine.learner(rig.feed, Optimiser(), batch=4, shards=1, seed=0)
            except DeviceFullError:
                continue
            learner._routine(3, True).prepare()
            accepted.append(size)
    assert 300_000 < accepted[0] < 650_000


def test_a_run_on_a_card_that_fails_resumes_on_the_processor(project, monkeypatch):
    def train(learner, rows, first_step, rates):
        if first_step > 1:
            raise DeviceError("The card failed.")
        return usual(learner, rows, first_step, rates)

    usual, before = Learner.train, project.read_bytes()
    monkeypatch.setattr(Learner, "train", train)
    monkeypatch.setattr(guard, "_ANCHOR_SECONDS", 0)
    monkeypatch.setattr(guard, "_ANCHOR_SHARE", 1e9)
    message = refusal("train", project, "--device", "cuda")
    assert message.endswith("The card failed. Stopped at step 2 of 4. To go on, add --resume.")
    assert project.read_bytes() == before
    resumed, whole = (run_json("train", project, *options)["epochs"] for options in (["--resume"], []))
    assert [each["loss"] for each in resumed] == pytest.approx([each["loss"] for each in whole], 1e-4)


def test_a_frozen_prefix_is_cached_as_on_the_processor(project):
    model = ll.load(project)
    data = ll.load_data(model.project.data.source, validation=0.3)
    graph = ll.chain(ll.Input((1, 4, 4)), ll.Dense(3, trainable=False), ll.ReLU(), ll.Dense(2), ll.Output())
    figures = []
    for device in ("cuda", "cpu"):
        shared_results(b"")  # or the second would take the first's
        with Trainer(replace(model.project, graph=graph), data, site=Site(device)) as trainer:
            assert isinstance(trainer.machine.engine, CachingEngine)
            while not trainer.finished:
                trainer.advance()
            figures.append(np.array([[each.loss, each.validation_loss] for each in trainer.epochs]))
    assert_close(*figures, 1e-4)


def test_rates_are_tried_on_the_card(project, card_of):
    project = ll.load(project).project
    data = ll.load_data(project.data.source, validation=0.3)
    ours, theirs = (sweep_rates(project, data, {}, lambda _: ON_CARD, device).losses for device in ("cuda", "cpu"))
    assert_close(ours[:20], theirs[:20], 1e-4)
    card_of(100)
    with pytest.raises(DeviceFullError):
        sweep_rates(project, data, {}, device="cuda")


def test_validation_takes_fewer_samples_at_a_time_when_memory_is_short(card_of):
    rig = Rig(ll.chain(ll.Input((40,)), ll.Output("mse")), 16)
    card_of(6000)
    with on_cuda(rig) as engine, rig.open() as processor:
        ours, theirs = (each.forward(rig.feed, rig.rows, ())[1].losses for each in (engine, processor))
        assert engine._forward_batch < 16
    assert_close(ours, theirs, 1e-5)


def test_without_a_card_the_command_says_why(project, monkeypatch):
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "0", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [*PROGRAM, "train", project, "--device", "cuda"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert re.fullmatch(r"Error: .*The graphics card can't be used\. .*NVIDIA driver.*\n", done.stderr)
    monkeypatch.setattr("layerloom.core.extras.find_spec", lambda name: None)
    assert 'pip install "numba-cuda' in refusal("train", project, "--device", "cuda")
    assert [offer.name for offer in devices() if offer.reason] == ["cuda"]


def test_nothing_of_cuda_is_imported_unasked(project):
    script = (
        "import sys; before = set(sys.modules); from layerloom.app.cli import main;"
        "import layerloom.app.window.main_window;"
        f"main(['train', {str(project)!r}], standalone_mode=False);"
        "print([name for name in sys.modules.keys() - before if 'cuda' in name.split('.') or name == 'numba_cuda'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1] == "[]"


if ON_CARD:

    def test_a_closed_engine_never_reaches_the_driver():
        rig = Rig(NETWORK, 6)
        with on_cuda(rig) as engine:
            learner = rig.learner(engine)
        for use in (engine.weights, engine.weights_are_finite, learner.state):
            with pytest.raises(DeviceError, match="closed"):
                use()

    @pytest.mark.parametrize("name", ll.template_names())
    def test_templates_at_full_size(name):
        project = ll.from_template(name)
        data = ll.load_data(project.data.source)
        analysis = analyse(project.graph, data.schema)
        program, weights = analysis.program(), complete_weights(analysis, {}, 0)
        feed, rows = (
            split_feed(analysis, data.schema, data.train),
            data.train.rows[: min(project.training.batch_size, 16)],
        )
        results = []
        for engine in (
            open_engine_on("cuda", program, weights, dtype=np.float64),
            open_engine(program, weights, 1, np.float64),
        ):
            with engine:
                results.append(engine.learner(feed, Optimiser(), batch=len(rows), shards=1, seed=0).gradients(rows))
        (verdicts, gradients), (their_verdicts, theirs) = results
        assert_close(verdicts.losses, their_verdicts.losses, 1e-9)
        for weight in theirs:
            assert_close(gradients[weight], theirs[weight], 1e-8, weight.name)
