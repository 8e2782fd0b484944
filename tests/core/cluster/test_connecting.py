"""Workers on this computer, and addresses that don't answer. Every address is one that the test holds itself."""

import asyncio
import signal
import threading
import time
from unittest.mock import Mock

import psutil
import pytest

from layerloom.core.cluster.errors import ClusterError, StoppedError
from layerloom.core.cluster.opening import open_cluster
from layerloom.core.cluster.site import Site
from layerloom.core.training.trainer import Trainer
from support.clusters import DATA, Farm, be_patient, distance, local_workers, smooth, unanswered, until
from support.sessions import go, plainly
from support.systems import posix_only

dask = pytest.importorskip("dask")
pytest.importorskip("distributed")


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    be_patient(monkeypatch)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("layerloom.core.cluster.contact.CONNECT_SECONDS", 0.3)


def listening(process):
    return {each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN}


def test_a_local_worker_is_private_is_replaced_if_it_hangs_and_leaves_nothing_behind(capfd, monkeypatch):
    project, threads, ports = smooth(), set(threading.enumerate()), listening(psutil.Process())
    with Trainer(project, DATA, site=Site(workers=1)) as trainer:
        go(trainer, 20)
        (first,) = local_workers()
        for process in (psutil.Process(), first):
            assert [each.ip for each in listening(process) - ports] == ["127.0.0.1"], "one port each, and no web page"
        first.suspend()
        with monkeypatch.context() as patch:
            patch.setattr("layerloom.core.cluster.crew.Crew._patience", lambda *_: 0.01)
            assert not len(trainer.advance().losses)
            until(lambda: first not in local_workers())
        assert distance(go(trainer, 50), plainly(project, 50, DATA)) < 1e-4
        (second,) = local_workers()
        second.suspend()
        assert not len(trainer.advance().losses)
        assert trainer.waited
        assert trainer.checkpoint().step == 50
    assert not local_workers()
    assert listening(psutil.Process()) == ports
    assert not [each for each in set(threading.enumerate()) - threads if not each.name.startswith("Dask-Offload")]
    assert capfd.readouterr() == ("", "")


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


def test_time_in_which_this_process_could_not_run_is_not_held_against_the_address(impatient, monkeypatch):
    from layerloom.core.cluster import contact

    answers = [Mock(), OSError("Timed out")]

    async def connect(*_, **__):
        if isinstance(answer := answers.pop(), OSError):
            time.sleep(contact.CONNECT_SECONDS)
            raise answer
        return answer

    monkeypatch.setattr(contact, "connect", connect)
    asyncio.run(contact.knock("tcp://127.0.0.1:1", Mock(get_connection_args=lambda role: {})))
    assert not answers


def test_stop_ends_the_wait_for_an_answer(monkeypatch):
    monkeypatch.setattr("layerloom.core.cluster.contact.CONNECT_SECONDS", 10_000)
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


@posix_only("signals that pause a process")
def test_a_slow_scheduler_is_waited_for_but_no_worker_or_a_long_silence_ends_the_run(tmp_path, monkeypatch):
    from layerloom.core.cluster.contact import knock

    async def knock_and_stall(*arguments):
        await knock(*arguments)
        for name in ("contact.CONNECT_SECONDS", "connection._VERSION_SECONDS"):
            monkeypatch.setattr(f"layerloom.core.cluster.{name}", 0.001)
        farm.scheduler.send_signal(signal.SIGSTOP)
        threading.Timer(0.2, farm.scheduler.send_signal, [signal.SIGCONT]).start()

    monkeypatch.setattr("layerloom.core.cluster.connection.knock", knock_and_stall)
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
