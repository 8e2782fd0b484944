import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from layerloom.core import (
    BatchNorm,
    Dense,
    Dropout,
    Input,
    Model,
    Output,
    Project,
    ReLU,
    chain,
    from_template,
    load_data,
)
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.cluster.opening import open_cluster
from layerloom.core.cluster.site import Site
from layerloom.core.training.steering import with_frozen
from layerloom.core.training.trainer import Trainer
from support.clusters import DATA, Farm, distance, local_workers, smooth, unanswered, until
from support.commands import PROGRAM, run_json
from support.sessions import go, plainly

dask = pytest.importorskip("dask")
pytest.importorskip("distributed")
pytestmark = pytest.mark.acceptance


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("merge_every", [1, 20])
def test_horns_result_on_two_workers(shared, tmp_path, merge_every):
    """Horn's network and settings: two workers with 10 samples each, for 12,000 steps."""
    project = tmp_path / "horn.layerloom"
    graph = chain(Input((1, 28, 28)), Dense(100), ReLU(), Dropout(0.2), Dense(10), Output("cross-entropy"))
    Model(Project(graph)).save(project)
    training = run_json(
        *("train", project, "--data", shared / "data/mnist", "--validation", 0, "--epochs", 4, "--batch-size", 20),
        *("--optimizer", "momentum", "--learning-rate", 0.01, "--momentum", 0.9, "--weight-decay", 0.0005),
        *("--workers", 2, "--merge-every", merge_every),
    )
    scores = run_json("evaluate", project)
    print(f"Test accuracy {scores['accuracy']:.2%}, after {training['seconds']:.0f} s of training.")
    assert (scores["split"], scores["samples"]) == ("test", 10_000)
    assert scores["accuracy"] >= 0.95


@pytest.mark.parametrize("listens", [False, True])
def test_an_address_that_does_not_answer_is_refused_in_one_line_and_makes_no_run(tmp_path, listens):
    run_json("new", "mlp", project := tmp_path / "p.layerloom")
    with unanswered(listening=listens) as address:
        result = subprocess.run([*PROGRAM, "train", project, "--cluster", address], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert address in result.stderr
    assert not (tmp_path / "p.runs").exists()


def test_a_script_needs_no_guard_and_its_workers_die_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from layerloom.core import *\n"
        "network = chain(Input((1,)), Dense(1), Output('mse'))\n"
        "data = data_from_arrays([[0.0], [1.0], [2.0]], [0.1, 0.2, 0.4], validation=0)\n"
        "train(network, data, workers=1, on_epoch=lambda figures: input('Trained\\n'))\n"
    )
    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().strip() == b"Trained"
            (worker,) = psutil.Process(process.pid).children()
            folder = worker.cmdline()[-1]
        finally:
            process.kill()

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(has_ended)
    assert not Path(folder).exists()


def test_local_workers_that_die_and_hang_together_are_replaced(monkeypatch):
    project = smooth()
    with Trainer(project, DATA, site=Site(workers=2)) as trainer:
        go(trainer, 20)
        monkeypatch.setattr("layerloom.core.cluster.crew.LATE_SECONDS", 0.3)
        monkeypatch.setattr("layerloom.core.cluster.crew.HUNG_FACTOR", 4)
        dying, hanging = local_workers()
        dying.kill()
        hanging.suspend()
        assert distance(go(trainer, 50), plainly(project, 50, DATA)) < 1e-4
        until(lambda: len(now := local_workers()) == 2 and not {dying, hanging} & set(now))


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_dasks_tls_settings_are_honoured(tmp_path):
    key, certificate = str(tmp_path / "lab.key"), str(tmp_path / "lab.pem")
    making = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj", "/CN=lab"]
    subprocess.run([*making, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    settings = {"require-encryption": True, "default-scheme": "tls", "tls.ca-file": certificate}
    for role in ("scheduler", "worker", "client"):
        settings |= {f"tls.{role}.key": key, f"tls.{role}.cert": certificate}
    settings = {f"distributed.comm.{name}": value for name, value in settings.items()}
    environment = {
        "DASK_" + name.upper().replace(".", "__").replace("-", "_"): str(value) for name, value in settings.items()
    }
    project = smooth()
    with Farm(tmp_path, **environment) as farm:
        assert farm.resize(2).address.startswith("tls://")
        with pytest.raises(ClusterError, match="TLS"):
            open_cluster(farm.site())
        with pytest.raises(ClusterError, match="tls://"):
            open_cluster(Site(cluster=farm.address.replace("tls", "tcp")))
        for site in (farm.site(), Site(cluster=farm.address.removeprefix("tls://")), Site(workers=1)):
            with dask.config.set(settings), Trainer(project, DATA, site=site) as trainer:
                assert distance(go(trainer, 20), plainly(project, 20, DATA)) < 1e-4
                assert all(each.address.startswith("tls://") for each in trainer.crew.statuses())


def test_a_detector_trains_on_workers_as_it_does_here():
    project = from_template("yolo-tiny")
    data = load_data(project.data.source)
    settings = project.training.replace(threads=1, optimizer="sgd", flip="both", shift=0.1)
    project = replace(project, training=settings)
    # Batch norm measures each share, so two workers match only once it is frozen.
    with Trainer(project, data, site=Site(workers=1)) as trainer:
        assert distance(go(trainer, 3), plainly(project, 3, data)) < 1e-4
    still = [node.id for node in project.graph.nodes if isinstance(node.layer, BatchNorm)]
    project = replace(project, graph=with_frozen(project.graph, still))
    with Trainer(project, data, site=Site(workers=2)) as trainer:
        assert distance(go(trainer, 3), plainly(project, 3, data)) < 1e-4


@pytest.mark.parametrize("merge_every", [1, 2])
def test_workers_on_simulated_cards_match_those_on_processors(tmp_path, merge_every):
    pytest.importorskip("numba_cuda")
    project, results = smooth(optimizer="momentum"), []
    with Farm(tmp_path, NUMBA_ENABLE_CUDASIM="1") as farm:
        for device in ("cpu", "cuda"):
            with Trainer(project, DATA, site=farm.resize(2).site(device=device, merge_every=merge_every)) as trainer:
                results.append(go(trainer, 4))
    assert distance(*results) < 1e-4
