"""Projects on ResNet-18, with made-up weights from a server on this computer."""

from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load, save_file

from layerloom import core as ll
from layerloom.core.data.fetching import DownloadError
from layerloom.core.data.progress import CancelledError, Watch, watched_by
from layerloom.core.model import plan_run
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.transfer.adapting import for_channels
from layerloom.core.transfer.fetching import fetch_weights, weights_path
from layerloom.core.transfer.prefix import cut_after_frozen
from layerloom.core.transfer.pretrained import fitting_size, from_pretrained
from layerloom.core.transfer.tuning import unfrozen
from support.commands import refusal, run, run_json
from support.pretrained import DEVIATIONS, MEANS, local_hub, made_up_weights, striped_folder, torch_resnet18


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    with local_hub(monkeypatch) as server:
        yield server


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "resnet18.safetensors"
    path.write_bytes(made_up_weights())
    return path


def arrays(channels, dtype=np.uint8, top=255, side=64):
    x = np.random.default_rng(0).uniform(0, top, (6, channels, side, side)).astype(dtype)
    return x, ll.data_from_arrays(x, np.arange(6) % 2, validation=0, input_shapes=[x.shape[1:]])


def scaled_by(weights, graph, schema, x):
    """What reaches the first convolution."""
    held = weights[graph.node("imagenet_scaling").id]
    mean, variance = (held[name][:, None, None] for name in ("running_mean", "running_var"))
    return (schema.inputs[0].scaling.apply(x) - mean) / np.sqrt(variance)


def test_the_weights_are_fetched_once_checked_and_mended(hub):
    with watched_by(watch := Watch()):
        path = fetch_weights()
    assert watch.doing == "Downloading Pretrained ResNet-18" and watch.done > 0
    assert fetch_weights().read_bytes() == made_up_weights()
    assert hub.asked == ["/timm/resnet18.a1_in1k/resolve/main/model.safetensors"]
    path.write_bytes(b"damaged")
    assert fetch_weights().read_bytes() == made_up_weights()


@pytest.mark.parametrize(("content", "cause"), [(b"<html>Sign in</html>", "checksum differs"), (None, "404")])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(hub, content, cause):
    hub.content = content
    with pytest.raises(DownloadError, match=f"{cause}.*on another computer"):
        fetch_weights()
    assert not list(weights_path().parent.iterdir())


def test_a_download_can_be_cancelled():
    with watched_by(Watch(cancelled=True)), pytest.raises(CancelledError):
        fetch_weights()
    assert not weights_path().exists()


def test_from_a_folder_to_a_fine_tuned_project_by_commands(hub, tmp_path):
    pytest.importorskip("torch")
    folder, path = striped_folder(tmp_path / "stripes"), tmp_path / "p.layerloom"
    made = run_json("new", "resnet18", path, "--pretrained", "--data", folder, "--image-size", "64x64")
    assert (made["parameters"], made["can_train"], len(hub.asked)) == (2 * 513, True, 1)
    epochs = run_json("train", path, "--epochs", 2, "--threads", 1)["epochs"]
    assert len(epochs) == 2
    model = ll.load(path)
    x = model.gather(folder).arrays["x"][[0, -1]]
    head = {f"fc.{name}": array for name, array in model.weights[model.project.graph.node("fc").id].items()}
    scores = np.exp(torch_resnet18(load(made_up_weights()) | head, (x / 255 - MEANS) / DEVIATIONS))
    np.testing.assert_allclose(model.predict(x), scores / scores.sum(1, keepdims=True), atol=1e-4)

    thawed = run_json("unfreeze", path)
    assert (len(thawed["unfrozen"]), thawed["learning_rate"]) == (20, 0.00005)
    assert "nothing to unfreeze" in refusal("unfreeze", path)
    tuned = ll.load(path)
    assert tuned.analysis.parameters > 11_000_000
    assert tuned.project.graph.node("imagenet_scaling").layer.frozen
    assert tuned.compare_weights(model).same


@pytest.mark.parametrize(
    ("shape", "size"), [((20, 30), (64, 128)), ((90, 90), (192, 192)), ((480, 640), (192, 256)), ((8, 900), (32, 1024))]
)
def test_the_size_suits_the_network_and_keeps_the_proportions(tmp_path, shape, size):
    folder = striped_folder(tmp_path / "stripes", 2, shape)
    assert fitting_size(ll.load_data(folder)) == size
    assert fitting_size(ll.load_data(folder, image_size=(40, 50))) == (40, 50)


def test_16_bit_grey_files_are_read_again_at_that_size(tmp_path, file, hub):
    folder = striped_folder(tmp_path / "stripes", 3, (24, 24), np.uint16, 4095)
    model = from_pretrained(folder, weights=file)
    assert (model.project.data.image_size, model.untrained_layers, hub.asked) == ((96, 96), ("fc",), [])
    fed = scaled_by(model.given, model.project.graph, model.project.schema, model.gather(folder).arrays["x"])
    assert abs(fed.mean()) < 0.1 and abs(fed.std() - 1) < 0.1
    kernels = np.float32(load(made_up_weights())["conv1.weight"]).sum(1, keepdims=True)
    np.testing.assert_allclose(model.given[model.project.graph.node("conv1").id]["weight"], kernels, atol=1e-6)


@pytest.mark.parametrize("channels", [1, 2, 4, 7])
def test_equal_channels_meet_the_filters_that_a_grey_photograph_would(channels):
    kernels = np.random.default_rng(0).normal(size=(4, 3, 2, 2)).astype(np.float32)
    adapted = for_channels(kernels, channels)
    assert adapted.shape == (4, channels, 2, 2)
    np.testing.assert_allclose(adapted.sum(1), kernels.sum(1), atol=1e-5)
    assert channels == 1 or not np.allclose(adapted[:, 0], adapted[:, 1])


def test_a_new_run_adapts_to_data_of_another_depth_and_other_channels(file):
    x, data = arrays(3)
    model = from_pretrained(data, weights=file)
    graph = model.project.graph
    np.testing.assert_allclose(scaled_by(model.given, graph, data.schema, x), (x / 255 - MEANS) / DEVIATIONS, atol=1e-5)
    for channels, dtype, top in ((5, np.uint16, 4000), (3, np.uint16, 60000), (1, np.float32, 1), (2, np.uint8, 255)):
        x, other = arrays(channels, dtype, top)
        fitted = replace(model, project=replace(model.project, graph=ll.fit_to_data(graph, other.schema)))
        _, planned, weights = plan_run(fitted, other, {}, False)
        fed = scaled_by(weights, graph, planned.schema, x)
        assert abs(fed.mean()) < 0.3 and 0.9 < fed.std() < 1.4
        assert weights[graph.node("conv1").id]["weight"].shape == (64, channels, 7, 7)


def test_small_arrays_are_enlarged_and_amounts_get_a_head_of_their_own(file):
    data = ll.data_from_arrays(arrays(1, side=16)[0], np.linspace(0, 50, 12).reshape(6, 2), validation=0)
    model = from_pretrained(data, weights=file)
    graph = model.project.graph
    assert (graph.node("enlarge").layer.factor, graph.node("fc").layer.units) == (4, 2)
    assert (graph.node("output").layer.loss, model.analysis.problems) == ("mse", ())
    assert (
        unfrozen(replace(model.project, training=TrainingSettings(learning_rate=1e-6))).training.learning_rate == 1e-6
    )


def test_what_cannot_work_is_refused_before_any_download(hub, tmp_path):
    path, folder = tmp_path / "p.layerloom", striped_folder(tmp_path / "stripes", 2)
    assert "mlp has no pretrained form" in refusal("new", "mlp", path, "--pretrained", "--data", folder)
    assert "takes pictures" in refusal("new", "resnet18", path, "--pretrained", "--data", "sample:penguins")
    assert "no folder" in refusal("new", "resnet18", tmp_path / "no" / path.name, "--pretrained")
    run("new", "mlp", path, "--data", folder)
    assert not hub.asked


def test_a_local_file_may_have_a_wrapper_and_another_head_but_no_gap(tmp_path):
    own, path = load(made_up_weights()), tmp_path / "w.safetensors"
    save_file({f"module.{name}": array[:7] if "fc" in name else array for name, array in own.items()}, path)
    assert from_pretrained(arrays(3)[1], weights=path).untrained_layers == ("fc",)
    save_file({name: array for name, array in own.items() if name.startswith(("conv1", "bn1"))}, path)
    with pytest.raises(ll.FileError, match=r"no weights named “layer1\.0\.conv1”"):
        from_pretrained(arrays(3)[1], weights=path)


@pytest.mark.parametrize("template", [None, "region-proposals"])
def test_a_detector_sits_on_its_first_stages(file, template):
    model = from_pretrained("sample:shapes", template, weights=file)
    graph = model.project.graph
    assert model.analysis.errors == ()
    assert ("yolo" if template is None else "proposals") in [node.name for node in graph.nodes]
    assert {node.id for node in graph.nodes if node.layer.frozen} == set(model.given)
    own = load(made_up_weights())["layer2.1.conv2.weight"]
    np.testing.assert_array_equal(model.given[graph.node("layer2.1.conv2").id]["weight"], own)
    assert (
        cut_after_frozen(model.analysis.program()).numbers == model.analysis.facts[graph.node("neck").id].inputs[0].size
    )


def test_python_trains_it_on_the_path_that_it_was_made_for(tmp_path, file):
    folder = striped_folder(tmp_path / "stripes", 2, (8, 8))
    model = ll.train(ll.from_pretrained(folder, weights=file), folder, epochs=1, threads=1)
    assert (model.project.data.image_size, model.untrained_layers) == ((96, 96), ())
