"""Real workers, started by Dask's own commands in a folder that holds no data. The tests share them."""

import logging
import shutil
import signal
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from layerloom.core import BatchNorm, Dense, Input, Model, Output, Tanh, chain, load, load_data
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.cluster.opening import open_cluster, survey
from layerloom.core.engine.devices import devices
from layerloom.core.runs.recorder import Recorder
from layerloom.core.training.diagnosis import RolledBackError
from layerloom.core.training.machine import Machine
from layerloom.core.training.session import Session
from layerloom.core.training.trainer import Trainer
from support.clusters import DATA, Farm, be_patient, distance, smooth, until
from support.commands import refusal, run, run_json
from support.datasets import save_npz, stripes
from support.sessions import go, plainly, wish
from support.sweeping import carry_on, planned, small_model
from support.systems import posix_only

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def farms():
    with ExitStack() as stack:
        yield stack, []


@pytest.fixture
def farm(farms, tmp_path_factory):
    """The last test's, unless that killed its scheduler."""
    stack, made = farms
    if not made or made[-1].scheduler.poll() is not None:
        made.append(stack.enter_context(Farm(tmp_path_factory.mktemp("farm"))))
    return made[-1]


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    be_patient(monkeypatch)


@pytest.fixture
def asked(monkeypatch):
    """Counts what each worker is asked to do."""
    from layerloom.core.cluster.member import Member

    counts, ask = Counter(), Member.ask

    def counted(member, action, **arguments):
        counts[member.name, action] += 1
        return ask(member, action, **arguments)

    monkeypatch.setattr(Member, "ask", counted)
    return counts


def states(trainer):
    return {each.name: each.state for each in trainer.crew.statuses()}


def locally(project, until=None, steering=()):
    return plainly(project, until, DATA, steering)


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_any_number_of_workers_is_one_big_batch(farm, asked, workers):
    project = smooth()
    with Trainer(project, DATA, site=farm.resize(workers).site()) as trainer, Trainer(project, DATA) as local:
        first = local.snapshot().weights
        assert distance(go(trainer, 50), go(local, 50)) < 1e-4 < 0.1 < distance(first, local.snapshot().weights)
        for theirs, ours in zip(trainer.epochs, local.epochs, strict=True):
            assert vars(replace(theirs, seconds=0)) == pytest.approx(vars(replace(ours, seconds=0)), abs=1e-4)
        assert [(each.note, bool(each.speed)) for each in trainer.crew.statuses()] == [("", True)] * workers
        for name in farm.workers:
            assert [asked[name, action] for action in ("expect", "prepare", "round")] == [1, 1, 50]


@posix_only("signals that pause a process")
def test_a_worker_that_dies_hangs_or_joins_changes_nothing(farm, monkeypatch):
    monkeypatch.setattr("layerloom.core.cluster.crew.LATE_SECONDS", 0.3)
    project = smooth()
    _, hanging, dying = farm.resize(3).workers
    with Trainer(project, DATA, site=farm.site()) as trainer:
        go(trainer, 10)
        # It dies with a share in hand.
        farm.workers[dying].send_signal(signal.SIGSTOP)
        assert not len(trainer.advance().losses) or states(trainer)[dying] == "late"
        farm.kill(dying)
        go(trainer, 20)
        joining = farm.add()
        farm.workers[hanging].send_signal(signal.SIGSTOP)
        try:
            go(trainer, 30)
            assert states(trainer)[hanging] == "late"
        finally:
            farm.workers[hanging].send_signal(signal.SIGCONT)
        be_patient(monkeypatch)
        until(lambda: states(trainer).get(joining) == "ready" and states(trainer)[hanging] != "late")
        assert distance(go(trainer, 50), locally(project, 50)) < 1e-4
        assert {each.name for each in trainer.crew.statuses() if each.speed} == set(farm.workers)
        assert {f"{dying} has gone. The run goes on without it.", f"{joining} has joined the run."} <= set(
            trainer.crew.news
        )


def test_a_run_moves_between_here_and_there_with_its_optimiser_and_steering(farm, asked):
    project = smooth(optimizer="adam", learning_rate=0.01, schedule="cosine", weight_decay=0.01)
    steering = wish(project, "conv1", step=15, clip=0.2), wish(project, step=25, learning_rate=0.02)
    checkpoint = None
    for step, site in ((8, {}), (32, {"site": farm.resize(3).site()}), (None, {})):
        with Trainer.resume(project, DATA, checkpoint, **site) if checkpoint else Trainer(project, DATA) as trainer:
            trainer.steering = steering
            weights, checkpoint = go(trainer, step), trainer.checkpoint()
    assert distance(weights, locally(project, None, steering)) < 1e-4
    assert {(asked[name, "expect"], asked[name, "prepare"]) for name in farm.workers} == {(1, 3)}


@pytest.mark.parametrize("optimizer", ["sgd", "rmsprop", "adam"])
def test_steps_taken_alone_are_averaged_by_sample_count(farm, asked, optimizer):
    project = smooth(optimizer=optimizer, learning_rate=0.01)
    with Trainer(project, DATA, site=farm.resize(3).site(merge_every=3)) as trainer:
        weights, memory, step = trainer.snapshot().weights, {}, 0
        for length in (3, 2, 1, 3):
            rows, ends = trainer.next_batches(length), []
            bounds = [0, 3, 6, 10] if rows.shape[1] == 10 else [0, 1, 2, 4]
            for share in map(slice, bounds, bounds[1:]):
                with closing(Machine(project, DATA, weights)) as machine:
                    machine.load_memory(memory)
                    machine.learner.train(rows, step, np.full(length, 0.01), share)
                    ends.append({**machine.engine.weights(), "": machine.memory()})
            weights = {
                key: {name: np.average([end[key][name] for end in ends], 0, np.diff(bounds)) for name in arrays}
                for key, arrays in ends[0].items()
            }
            memory, step = weights.pop(""), step + length
            until(lambda: len(trainer.advance(1).losses))
            assert trainer.step == step
            assert distance(trainer.snapshot().weights, weights) < 1e-4
            while trainer.is_validating:
                trainer.advance()
        assert {asked[name, "round"] for name in farm.workers} == {4}


def test_batch_norm_measures_each_share_and_merges_its_running_means(farm):
    project = smooth(chain(Input((1, 8, 8)), Dense(4), BatchNorm(), Tanh(), Dense(2), Output()))
    layer = project.graph.nodes[2].id
    with Trainer(project, DATA, site=farm.resize(3).site()) as trainer:
        theirs, ours = go(trainer, 1)[layer], locally(project, 1)[layer]
        assert theirs["running_mean"] == pytest.approx(ours["running_mean"], abs=1e-5)
        assert abs(ours["running_mean"]).max() > 1e-3
        assert theirs["running_var"] != pytest.approx(ours["running_var"], abs=1e-5)
        go(trainer)
        assert trainer.epochs[-1].loss < trainer.epochs[0].loss


@pytest.mark.parametrize(("merge_every", "good_step"), [(1, 12), (4, 11)])
def test_a_run_that_diverges_goes_back_to_the_last_merge_that_went_well(farm, tmp_path, merge_every, good_step):
    project = smooth(chain(Input((1, 8, 8)), Dense(4), Dense(2), Output("mse")), learning_rate=0.01)
    site = farm.resize(3).site(merge_every=merge_every)
    with Trainer(project, DATA, site=site) as trainer, Session(trainer, Recorder(project, [tmp_path])) as session:
        good = go(session, good_step)
        go(session, 12)
        session.steer(wish(project, learning_rate=1e9))
        with pytest.raises(RolledBackError, match="learning rate") as caught:
            go(session)
        assert caught.value.good_step == trainer.step == good_step
        assert distance(trainer.snapshot().weights, good) < 1e-5
        session.steer(wish(project))
        go(session)


def test_a_worker_that_has_dropped_the_run_or_talks_nonsense_costs_only_time(farm):
    def forget(dask_worker):
        """As a new process at the same address would have."""
        dask_worker.handlers.pop("layerloom")

    def expire(dask_worker):
        dask_worker.handlers["layerloom"].__self__.guests.clear()

    def garble(dask_worker):
        for guest in dask_worker.handlers["layerloom"].__self__.guests.values():
            guest.round = lambda **_: {"message": bytes(7), "verdicts": b""}

    project = smooth()
    with Trainer(project, DATA, site=farm.resize(3).site()) as trainer:
        go(trainer, 10)
        client, (first, second, third) = trainer.crew.cluster.client, trainer.crew.statuses()
        client.run(forget, workers=[first.address])
        client.run(garble, workers=[second.address])
        client.run(expire, workers=[third.address])
        go(trainer, 20)
        until(lambda: {states(trainer)[each.name] for each in (first, third)} <= {"ready", "training"})
        assert distance(go(trainer, 50), locally(project, 50)) < 1e-4
        assert states(trainer)[second.name] == "left out"


def test_workers_that_are_out_of_reach_for_a_while_are_taken_back(farm, monkeypatch):
    from layerloom.core.cluster.connection import Cluster

    monkeypatch.setattr("layerloom.core.cluster.crew._RETRY_SECONDS", 0.001)
    project, failures, ask = smooth(), Counter(), Cluster.ask

    async def unreachable(cluster, worker, *arguments, **named):
        failures[worker] += 1
        if failures[worker] <= 7:
            raise OSError("Timed out")
        return await ask(cluster, worker, *arguments, **named)

    with Trainer(project, DATA, site=farm.resize(3).site()) as trainer:
        go(trainer, 10)
        monkeypatch.setattr(Cluster, "ask", unreachable)
        assert distance(go(trainer, 20), locally(project, 20)) < 1e-4
        until(lambda: set(states(trainer).values()) <= {"ready", "training"})


def test_shared_data_starts_on_a_worker_that_the_others_can_reach(farm, monkeypatch):
    with open_cluster(farm.resize(3).site()) as cluster:
        for address in cluster.workers:
            local = SimpleNamespace(search=lambda other, address=address: other != address)
            monkeypatch.setattr("layerloom.core.cluster.connection._LOOPBACK", local)
            (shared := cluster.share([1, 2], cluster.workers)).result()
            assert list(cluster.client.who_has([shared])[shared.key]) == [address]


@posix_only("signals that pause a process")
def test_a_sweep_gives_the_scores_of_one_local_thread_also_if_a_worker_hangs(farm, tmp_path, monkeypatch):
    monkeypatch.setattr("layerloom.core.sweeps.cluster_crew.OVERDUE_SECONDS", 0.3)
    monkeypatch.setattr("layerloom.core.sweeps.trial_run.FIRST_SECONDS", 0.1)
    model, ranges = small_model(epochs=2, batch_size=40), {"learning_rate": [0.1, 0.03, 0.01]}
    here, there = (planned(tmp_path / name, model, ranges, folds=2) for name in ("here", "there"))
    hanging = next(iter(farm.resize(3).workers.values()))
    try:
        found = carry_on(there, site=farm.site(), until=lambda _: hanging.send_signal(signal.SIGSTOP))
    finally:
        hanging.send_signal(signal.SIGCONT)
    assert found.trials == carry_on(here).trials


def test_workers_keep_nothing_of_a_run_that_has_ended(farm):
    def guests(dask_worker):
        return set(dask_worker.handlers["layerloom"].__self__.guests)

    assert [each.state for each in survey(farm.resize(3).site())] == ["ready"] * 3
    with open_cluster(farm.site()) as cluster:
        before = cluster.client.run(guests)
        with Trainer(smooth(), DATA, site=farm.site()) as trainer:
            go(trainer, 1)
            assert cluster.client.run(guests) != before
        until(lambda: cluster.client.run(guests) == before)
        assert cluster.client.submit(len, cluster.share(DATA.train)).result() == 54


def test_a_worker_of_another_version_is_refused_or_left_out(farm):
    from layerloom.core.cluster.crew import Crew
    from layerloom.core.cluster.parcel import Parcel
    from layerloom.core.sweeps.cluster_crew import ClusterCrew

    def pretend(version, dask_worker):
        real = dask_worker.versions(["layerloom"])
        dask_worker.handlers["versions"] = lambda packages: {"packages": real["packages"] | version}

    with open_cluster(farm.resize(3).site()) as cluster, closing(open_cluster(farm.site())) as earlier:
        odd = next(iter(cluster.workers))
        try:
            cluster.client.run(pretend, {"layerloom": "0.0.1"}, workers=[odd])
            with pytest.raises(ClusterError, match=f"The worker at {odd} has Layerloom version 0.0.1, but this"):
                Trainer(smooth(), DATA, site=farm.site())
            earlier.checked.remove(odd)  # as if it had joined since
            sweeping = ClusterCrew(earlier, (news := []).append)
            until(lambda: len(sweeping._free()) == 2 and news)
            assert odd not in sweeping._free()
            assert [" is left out. It has Layerloom version 0.0.1" in each for each in news] == [True]
            cluster.client.run(pretend, {"layerloom": None}, workers=[odd])
            with closing(Crew(earlier, Parcel(None))) as crew:
                earlier.wait(crew.greet(all))
                assert [each.note[:19] for each in crew.statuses() if each.state != "ready"] == ["It has no Layerloom"]
        finally:
            cluster.client.run(pretend, {}, workers=[odd])


def test_workers_with_no_graphics_card_say_so(farm):
    if not (reason := devices()[1].reason):
        pytest.skip("needs a computer without a usable graphics card")
    with pytest.raises(ClusterError, match="No worker can take this run") as caught:
        go(Trainer(smooth(), DATA, site=farm.resize(1).site(device="cuda")))
    assert str(caught.value).endswith(reason)


def test_the_command_survives_the_scheduler_and_resumes_here(farm, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    x, y = stripes()
    data = load_data(save_npz("stripes.npz", x=x, y=y))
    Model(replace(smooth(), data=data.recipe, schema=data.schema)).save("p.layerloom")
    shutil.copy("p.layerloom", "local.layerloom")
    expected, advance = run_json("train", "local.layerloom"), Trainer.advance

    def fatal_at_17(trainer, most):
        if trainer.step == 17:
            farm.scheduler.kill()
            farm.scheduler.wait()
        return advance(trainer, 1)

    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "advance", fatal_at_17)
        message = refusal("train", "p.layerloom", "--cluster", farm.resize(1).address)
    assert message == (
        f"The connection to the cluster at {farm.address} was lost. Stopped at step 17 of 40. To go on, add --resume."
    )
    assert not (load("p.layerloom").weights or caplog.records)
    assert "Epoch 4 " not in (printed := run("train", "p.layerloom", "--resume").stdout)
    assert f"Epoch 10 of 10: loss {expected['epochs'][-1]['loss']:.4f}" in printed
    assert distance(load("p.layerloom").weights, load("local.layerloom").weights) < 1e-4
