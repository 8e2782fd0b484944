"""The templates, in the order in which to offer them."""

from collections.abc import Mapping

from layerloom.core.data.loading import SAMPLE
from layerloom.core.templates.networks import (
    classic,
    compact,
    detectors,
    plain,
    rebuilding,
    residual,
    signals,
    transformer,
)
from layerloom.core.templates.template import Template
from layerloom.core.training.settings import TrainingSettings

_DETECTING = TrainingSettings(
    epochs=8,
    batch_size=8,
    optimizer="adamw",
    learning_rate=0.004,
    schedule="one-cycle",
    weight_decay=0.05,
    clip=1.0,
    flip="both",
    shift=0.1,
)

TEMPLATES: Mapping[str, Template] = {
    "spirals": Template(
        "Two small dense layers untangle two spirals of points. Try it on the moons, circles and XOR samples too.",
        plain.spirals,
        "sample:spirals",
        TrainingSettings(epochs=200, batch_size=32, learning_rate=0.002),
        takes="anything",
    ),
    "digits": Template(
        "Reads handwritten digits, with filters large enough to watch as they form. Drag the timeline back to see it.",
        plain.digits,
        "sample:digits",
        TrainingSettings(epochs=8, batch_size=32, learning_rate=0.002),
    ),
    "mlp": Template(
        "Two dense layers of 256 and 128 units. The quickest to train, and it takes data of any shape.",
        plain.mlp,
        SAMPLE,
        TrainingSettings(epochs=20),
        takes="anything",
    ),
    "lenet5": Template(
        "The small classic for pictures: two convolutions with pooling, then three dense layers. A good first network.",
        plain.lenet5,
        SAMPLE,
        TrainingSettings(epochs=20),
    ),
    "convnet": Template(
        "Two wider convolutions with pooling, then two dense layers. Slower than lenet5, and more accurate.",
        plain.convnet,
        SAMPLE,
        TrainingSettings(batch_size=128),
    ),
    "pictures": Template(
        "As many convolutions as your own pictures' size needs. It has few weights, so it learns from small sets.",
        compact.pictures,
        SAMPLE,
        TrainingSettings(epochs=10, batch_size=32, learning_rate=0.005, schedule="one-cycle"),
        steps=1200,
    ),
    "lenet5-classic": Template(
        "LeNet-5 as tiny-dnn trains it on digits. It has tanh, learned pooling and a connection table.",
        classic.lenet5_classic,
        "sample:digits",
        TrainingSettings(epochs=30, batch_size=10, optimizer="adagrad", learning_rate=0.0316),
    ),
    "cifar10-classic": Template(
        "The network of tiny-dnn's published CIFAR-10 weights. Three 5×5 convolutions for small colour pictures.",
        classic.cifar10_classic,
        "sample:colour-digits",
        TrainingSettings(epochs=8, batch_size=32, clip=1.0),
    ),
    "resnet8": Template(
        "Three residual blocks of 16, 32 and 64 channels with batch norm. Accurate on small pictures for its size.",
        residual.resnet8,
        "sample:colour-digits",
        TrainingSettings(epochs=8, learning_rate=0.01, schedule="one-cycle"),
    ),
    "resnet18": Template(
        "The standard 18-layer residual network, with 11 million weights. Made for photographs, and slow to train.",
        residual.resnet18,
        "sample:colour-digits",
        TrainingSettings(epochs=3, schedule="one-cycle"),
    ),
    "separable": Template(
        "Depthwise-separable convolutions, as in MobileNet. Few weights and little arithmetic, for small devices.",
        plain.separable,
        SAMPLE,
        TrainingSettings(epochs=15, learning_rate=0.01, schedule="one-cycle"),
    ),
    "sensor-conv1d": Template(
        "Three 1-D convolutions over a window of sensor readings. It tells a machine's faults from its vibration.",
        signals.sensor_conv1d,
        "sample:sensors",
        TrainingSettings(epochs=30, learning_rate=0.003, schedule="cosine"),
        takes="windows",
        steps=1000,
    ),
    "lstm": Template(
        "An LSTM reads a window step by step, and a dense layer judges its last state. For data where order matters.",
        signals.lstm,
        "sample:sensors",
        TrainingSettings(epochs=40, learning_rate=0.01, schedule="cosine", clip=1.0),
        takes="windows",
    ),
    "table-classes": Template(
        "Two small dense layers sort a spreadsheet's rows into classes. It tells a penguin's species from its build.",
        compact.table,
        "sample:penguins",
        TrainingSettings(epochs=50, batch_size=16, optimizer="adamw", learning_rate=0.005, schedule="one-cycle"),
        takes="anything",
        steps=1000,
    ),
    "table-regression": Template(
        "Two small dense layers predict an amount from a spreadsheet's row. It estimates a penguin's mass in grams.",
        compact.table,
        "sample:penguin-mass",
        TrainingSettings(epochs=50, batch_size=16, optimizer="adamw", learning_rate=0.005, schedule="one-cycle"),
        takes="anything",
        steps=1000,
    ),
    "keyword-spotting": Template(
        "Separable convolutions hear short commands in synthetic speech. It is small enough for a microcontroller.",
        compact.keyword_spotting,
        "sample:keywords",
        TrainingSettings(epochs=25, batch_size=32, learning_rate=0.01, schedule="one-cycle"),
        steps=1500,
    ),
    "transformer": Template(
        "A small vision transformer. It cuts a picture into 16 patches, which attend to each other in two blocks.",
        transformer.transformer,
        SAMPLE,
        TrainingSettings(epochs=15, optimizer="adamw", learning_rate=0.003, schedule="one-cycle"),
    ),
    "autoencoder": Template(
        "Squeezes each sample into 16 numbers and rebuilds it from them. It needs no labels.",
        rebuilding.autoencoder,
        "sample:digits",
        TrainingSettings(epochs=40, learning_rate=0.002),
        takes="anything",
        needs_targets=False,
    ),
    "unet": Template(
        "A small U-Net that takes the noise out of pictures. It shrinks and regrows them, with shortcuts for detail.",
        rebuilding.unet,
        "sample:noisy-digits",
        TrainingSettings(epochs=10, batch_size=32, learning_rate=0.003, schedule="cosine"),
        needs_targets=False,
    ),
    "yolo-tiny": Template(
        "Finds, names and counts objects in one pass over a picture. Give it your own boxes, of cells for instance.",
        detectors.yolo_tiny,
        "sample:shapes",
        _DETECTING.replace(learning_rate=0.006, shift=0.2),
        steps=2000,
        finds_boxes=True,
        on_backbone=detectors.yolo_on_resnet,
        backbone_training=_DETECTING,
    ),
    "region-proposals": Template(
        "Lists the 100 boxes that most likely hold an object, of whatever kind. It is Faster R-CNN's first stage.",
        detectors.region_proposals,
        "sample:shapes",
        _DETECTING,
        steps=1000,
        finds_boxes=True,
        on_backbone=detectors.proposals_on_resnet,
    ),
}
