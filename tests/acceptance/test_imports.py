"""The importer against ONNX's own suites, the model zoo's architectures, PyTorch's two exporters, and our export."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from layerloom import core as ll
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.formats.exporting.signature import signature_of
from layerloom.core.formats.onnx_in.refusals import ImportRefusedError
from layerloom.core.templates.catalogue import template_data, template_names
from layerloom.core.transfer.importing import import_model, read_import
from support.exported import assert_close, shaken
from support.onnx_suites import DEBIAN, debian_cases, package_cases, tally
from support.random_graphs import random_graph, varied_graph
from support.round_trip import assert_comes_back, assert_stripped_comes_back
from support.torch_models import DRAWN, MODELS, export

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(1800)]

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
ZOO = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"


@pytest.mark.parametrize("suite", ["package", "node", "pytorch-converted", "pytorch-operator"])
def test_each_of_onnxs_cases_matches_or_is_refused_as_the_docs_count(suite, tmp_path):
    if suite != "package" and not DEBIAN.is_dir():
        pytest.skip("needs Debian's libonnx-testdata")
    counts, wrong = tally(package_cases() if suite == "package" else debian_cases(suite), tmp_path)
    assert wrong == []
    title = f"onnx {onnx.__version__}, node tests" if suite == "package" else f"`libonnx-testdata`, {suite}"
    assert f"| {title} | {counts.total():,} | {counts['matches']:,} | {counts['refused']:,} | 0 |" in PAGE.read_text()


@pytest.mark.parametrize("path", sorted(ZOO.glob("*.onnx")), ids=lambda path: path.stem)
def test_the_model_zoos_architectures(path, tmp_path):
    """The package has them with every weight the same, which would hide a mix-up, so they get random ones."""
    pytest.importorskip("onnxruntime")
    model, random = onnx.load(path), np.random.default_rng(0)
    shapes = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    for node in [each for each in model.graph.node if each.op_type == "ConstantOfShape"]:
        shape = shapes[node.input[0]]
        numbers = random.random(shape, np.float32) + np.float32(0.5)
        if len(shape) > 1:
            numbers = (numbers - 1) * np.float32(4 / np.sqrt(np.prod(shape[1:])))
        model.graph.initializer.append(numpy_helper.from_array(numbers, node.output[0]))
        model.graph.node.remove(node)
    model.ir_version = 7
    onnx.save(model, tmp_path / "m.onnx")
    del model
    imported = read_import(tmp_path / "m.onnx")
    (tmp_path / "m.onnx").unlink()
    assert imported.difference is not None
    assert imported.model.analysis.outputs[0].layer.loss == "cross-entropy"


@pytest.mark.parametrize(
    "options",
    [{}, {"batch": 1, "opset": 14}, {"batch": 4}, {"dynamo": True}, {"dynamo": True, "batch": 1, "opset": 23}],
    ids=str,
)
@pytest.mark.parametrize("name", MODELS)
def test_pytorchs_exporters(name, options, tmp_path):
    x, y = export(name, tmp_path / "m.onnx", **options)
    model = import_model(tmp_path / "m.onnx")
    np.testing.assert_allclose(model.predict(x), y, atol=1e-4, strict=True)
    # The newer exporter writes a plain RNN out step by step.
    if name in DRAWN and not (name == "rnn" and options.get("dynamo")):
        assert " ".join(node.layer.kind for node in model.analysis.order[1:-1]) == DRAWN[name]


@pytest.mark.parametrize("name", template_names())
def test_every_template_comes_back(name, tmp_path):
    data = template_data(name)
    model = shaken(ll.from_template(name, data))
    back = assert_comes_back(model, tmp_path / "m.onnx")
    assert back.classes == model.classes
    samples = {part: x[data.train.rows[:3]] for part, x in data.train.inputs.items()}
    for ours, theirs in zip(
        *(each.predict_outputs(each.gather(samples)).values() for each in (back, model)), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("name", template_names())
def test_every_template_comes_back_from_its_nodes_alone(name, tmp_path):
    """No layer does a log-mel step, a category's encoding or the choice of boxes, so those are refused."""
    data, path = template_data(name), tmp_path / "m.onnx"
    model = shaken(ll.from_template(name, data))
    model.export(path, check=False)
    stripped = onnx.load(path)
    del stripped.metadata_props[:]
    onnx.save(stripped, path)
    parts = data.schema.inputs
    is_encoded = any(isinstance(x.media, SoundFormat) or any(each.categories for each in x.features) for x in parts)
    if is_encoded or model.finds_boxes:
        with pytest.raises(ImportRefusedError):
            import_model(path)
        return
    samples = {part: x[data.train.rows[:3]] for part, x in data.train.inputs.items()}
    signature, back = signature_of(model.analysis), import_model(path)
    raw = {each.name: each.from_data(x) for each, x in zip(signature.inputs, samples.values(), strict=True)}
    assert_close(
        list(back.predict_outputs(back.gather(raw)).values()),
        list(model.predict_outputs(model.gather(samples)).values()),
    )


@pytest.mark.parametrize("seed", range(100))
def test_random_graphs_come_back(seed, tmp_path):
    model = shaken(varied_graph(seed, 16) if seed % 4 else random_graph(seed, 16), seed)
    assert_comes_back(model, tmp_path / "m.onnx")
    assert_stripped_comes_back(model, tmp_path / "m.onnx")
