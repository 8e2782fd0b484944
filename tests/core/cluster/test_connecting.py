"""Workers on this computer, and addresses that don't answer. Every address is one that the test holds itself."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from layerloom.core.cluster.errors import ClusterError, StoppedError
from layerloom.core.cluster.opening import open_cluster
from layerloom.core.cluster.site import Site
from layerloom.core.training.trainer import Trainer
from support.clusters import DATA, Farm, be_patient, distance, local_workers, smooth, unanswered, until
from support.sessions import go, plainly

dask = pytest.importorskip("dask")
pytest.importorskip("distributed")


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    be_patient(monkeypatch)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("layerloom.core.cluster.connection.CONNECT_SECONDS", 0.3)


def listening(process):
    return {each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN}


def test_local_workers_are_private_are_replaced_and_leave_nothing_behind(capfd, monkeypatch):
    monkeypatch.setattr("layerloom.core.cluster.crew.LATE_SECONDS", 0.3)
    monkeypatch.setattr("layerloom.core.cluster.crew.HUNG_FACTOR", 4)
    project, threads, ports = smooth(), set(threading.enumerate()), listening(psutil.Process())
    with Trainer(project, DATA, site=Site(workers=2)) as trainer:
        go(trainer, 20)
        for process in (psutil.Process(), *(first := local_workers())):
            assert [each.ip for each in listening(process) - ports] == ["127.0.0.1"], "one port each, and no web page"
        first[0].kill()
        first[1].suspend()
        assert distance(go(trainer, 50), plainly(project, 50, DATA)) < 1e-4
        until(lambda: not set(first) & set(local_workers()))
        monkeypatch.setattr("layerloom.core.cluster.crew.HUNG_FACTOR", 10_000)
        for process in until(lambda: len(local_workers()) == 2 and local_workers()):
            process.suspend()
        assert not len(trainer.advance().losses)
        assert trainer.waited
        assert trainer.checkpoint().step == 50
    assert not local_workers()
    assert listening(psutil.Process()) == ports
    assert not [each for each in set(threading.enumerate()) - threads if not each.name.startswith("Dask-Offload")]
    assert capfd.readouterr() == ("", "")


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


def test_a_worker_that_cannot_start_says_why(monkeypatch):
    monkeypatch.setattr("layerloom.core.cluster.local._WORKER", "layerloom.core.cluster.absent")
    with pytest.raises(ClusterError, match=r"could not be started on this computer: .*No module named"):
        open_cluster(Site(workers=1))


@pytest.mark.parametrize("listens", [False, True])
def test_an_address_that_does_not_answer(impatient, listens, capfd):
    with unanswered(listening=listens) as address, pytest.raises(ClusterError) as caught:
        Trainer(smooth(), DATA, site=Site(cluster=address))
    assert str(caught.value).startswith(f"No Dask scheduler answers at {address}. Check the address")
    assert capfd.readouterr() == ("", "")


def test_stop_ends_the_wait_for_an_answer(monkeypatch):
    monkeypatch.setattr("layerloom.core.cluster.connection.CONNECT_SECONDS", 10_000)
    stop = threading.Event()
    threading.Timer(0.2, stop.set).start()
    with unanswered(listening=True) as address, pytest.raises(StoppedError):
        open_cluster(Site(cluster=address), stop)


def test_encryption_that_is_required_is_never_dropped(impatient):
    with (
        unanswered(listening=True) as address,
        dask.config.set({"distributed.comm.require-encryption": True}),
        pytest.raises(ClusterError, match="Check Dask's TLS settings"),
    ):
        open_cluster(Site(cluster=address))


def test_a_cluster_with_no_worker_or_a_silent_scheduler_ends_the_run(tmp_path, monkeypatch):
    with Farm(tmp_path) as farm, Trainer(smooth(), DATA, site=farm.site()) as trainer:
        assert not len(trainer.advance().losses)
        assert list(trainer.crew.news) == [f"Waiting for a worker to join the cluster at {farm.address}."]
        with monkeypatch.context() as patch:
            patch.setattr("layerloom.core.cluster.crew.ALONE_SECONDS", 0)
            with pytest.raises(ClusterError, match="No worker of the cluster"):
                go(trainer)
        monkeypatch.setattr("layerloom.core.cluster.connection.SILENCE_SECONDS", 0.5)
        until(lambda listed=trainer.crew.cluster.workers: trainer.crew.cluster.workers is not listed)
        farm.scheduler.send_signal(signal.SIGSTOP)
        with pytest.raises(ClusterError, match="was lost"):
            go(trainer)
