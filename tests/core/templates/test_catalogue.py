import pytest

from layerloom.core import SAMPLE, LayerloomError, analyse
from layerloom.core.data.loading import load_recipe
from layerloom.core.data.readers.samples import SAMPLES
from layerloom.core.model import input_shapes
from layerloom.core.templates import describe_template, from_template, template_data, template_names


@pytest.mark.parametrize("name", template_names())
def test_every_template_is_ready_to_train_on_its_sample(name):
    project = from_template(name)
    # The published CIFAR-10 network has nothing between its two dense layers.
    causes = [problem.cause for problem in analyse(project.graph, project.schema).problems]
    assert causes == (["linear-pair"] if name == "cifar10-classic" else [])
    assert project.data.source in SAMPLES
    assert project.training.early_stopping == "off"
    assert describe_template(name).count(". ") == 1
    again = load_recipe(project.data, input_shapes=input_shapes(project))
    assert (again.schema, again.problems) == (project.schema, template_data(name).problems)


@pytest.mark.parametrize(("name", "batch_size"), [("mlp", 64), ("lenet5", 64), ("convnet", 128)])
def test_the_first_templates_train_plainly_on_the_first_sample(name, batch_size):
    project = from_template(name)
    training = project.training
    assert project.data.source == SAMPLE
    assert (training.batch_size, training.optimizer, training.learning_rate) == (batch_size, "adam", 0.001)


@pytest.mark.parametrize(
    ("name", "shape", "parameters"),
    [
        ("mlp", (1, 28, 28), 235_146),
        ("lenet5", (1, 28, 28), 61_706),
        ("convnet", (1, 28, 28), 421_642),
        ("lenet5-classic", (1, 28, 28), 51_046),
        ("cifar10-classic", (3, 32, 32), 145_578),
        ("resnet8", (3, 32, 32), 78_042),
        # torchvision's 11,689,512, less 990 of its 1,000 classes.
        ("resnet18", (3, 32, 32), 11_689_512 - 990 * 513),
    ],
)
def test_known_sizes(name, shape, parameters):
    project = from_template(name)
    assert (input_shapes(project)[0], analyse(project.graph).parameters) == (shape, parameters)


def test_resnet18_names_its_weights_as_torchvision_does():
    analysis = analyse(from_template("resnet18").graph)
    shapes = {
        f"{node.name}.{weight.name}": weight.shape
        for node in analysis.network
        for weight in analysis.facts[node.id].weights
    }
    blocks = [f"layer{stage}.{block}" for stage in (1, 2, 3, 4) for block in (0, 1)]
    pairs = [("conv1", "bn1"), *((f"{block}.conv{n}", f"{block}.bn{n}") for block in blocks for n in (1, 2))]
    pairs += [(f"layer{stage}.0.downsample.0", f"layer{stage}.0.downsample.1") for stage in (2, 3, 4)]
    names = {f"{norm}.{part}" for _, norm in pairs for part in ("weight", "bias", "running_mean", "running_var")}
    assert shapes.keys() == names | {f"{conv}.weight" for conv, _ in pairs} | {"fc.weight", "fc.bias"}
    assert shapes["conv1.weight"] == (64, 3, 7, 7)
    assert shapes["layer3.0.downsample.0.weight"] == (256, 128, 1, 1)


def test_an_unknown_template():
    with pytest.raises(LayerloomError, match=r"There is no template “vgg”\. The templates are spirals, digits, mlp"):
        from_template("vgg")
