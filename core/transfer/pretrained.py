"""A project that starts from pretrained ResNet-18, with a new head for the user's data."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from layerloom.core.arrays import Shape, Weights
from layerloom.core.data.dataset import DataRecipe, Dataset
from layerloom.core.data.fitting import EIGHT_BIT
from layerloom.core.data.loading import load_data, load_recipe
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.progress import report_progress
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.weights.matching import match_source
from layerloom.core.formats.weights.sources import read_source
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.graph import Graph
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.core.templates.anchors import fit_anchors
from layerloom.core.templates.catalogue import find_template, training_for
from layerloom.core.templates.crowds import with_room_for_crowds
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.joining import with_inputs
from layerloom.core.templates.networks.residual import resnet18, resnet18_body
from layerloom.core.templates.pacing import paced
from layerloom.core.templates.sketch import Sketch
from layerloom.core.templates.table import TEMPLATES
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.transfer.adapting import adapted_weights
from layerloom.core.transfer.fetching import fetch_weights
from layerloom.core.transfer.resnet import with_new_head

CLASSIFIER = "resnet18"

_SIDE, _LEAST_SIDE, _STRIDE, _LONGEST_SIDE = 224, 96, 32, 1024
_IMAGENET = Schema(
    (InputSchema("x", (3, _SIDE, _SIDE), EIGHT_BIT, media=PictureFormat(3, _SIDE, _SIDE, fit="crop")),),
    (TargetSchema("y", (1000,), tuple(map(str, range(1000)))),),
)
_HEAD = TrainingSettings(batch_size=32, learning_rate=0.01, schedule="cosine")
_HEAD_STEPS = 1000


def from_pretrained(
    data: Dataset | str | os.PathLike[str] | None = None,
    template: str | None = None,
    *,
    weights: str | os.PathLike[str] | None = None,
) -> Model:
    """ResNet-18 as trained on ImageNet, frozen, with a new head for `data`. With no data, it keeps its own head.

    Pictures are read at a size that suits it, unless one was chosen. `template` names a detector to put on it.
    It downloads 47 MB once, unless `weights` names a .safetensors or .npz file with torchvision's names.
    """
    if not (data is None or isinstance(data, Dataset)):
        data = load_data(data)
    return start_pretrained(data, template, None if weights is None else Path(weights))[0]


def start_pretrained(data: Dataset | None, template: str | None, file: Path | None) -> tuple[Model, Dataset | None]:
    """Also gives the data, which may have been read again."""
    name = _chosen(template, data)
    file = file or fetch_weights()
    report_progress("Reading the weights")
    published = _read(file, with_head=data is None)
    if data is None:
        project = Project(with_new_head(Ends.of(_IMAGENET)), schema=_IMAGENET, training=_HEAD)
    else:
        if data.recipe and (recipe := _resized(data.recipe, data.schema)) != data.recipe:
            data = load_recipe(recipe)
        project = _project_for(data, name)
    nodes = project.graph.nodes
    given = {node.id: published[node.name] for node in nodes if node.name in published}
    given |= adapted_weights(analyse(project.graph, project.schema), given)
    return Model(project, given, given), data


def pretrained_templates(schema: Schema | None = None) -> list[str]:
    """Those that can sit on the backbone, and take the data if it is given."""
    return [name for name in TEMPLATES if _drawer(name) and not (schema and objection_to(schema, name))]


def objection_to(schema: Schema, name: str) -> str | None:
    """Why the pretrained template can't take the data, as the rest of a sentence that starts with its name."""
    if objection := TEMPLATES[name].objection(schema):
        return objection
    if len(schema.targets) > 1:
        return f"has one output, but the data has {len(schema.targets)} targets."
    if not schema.boxes and len(schema.targets[0].shape) > 1:
        return "gives a class or a row of numbers, but the data's targets are whole arrays."
    return None


def fitting_size(data: Dataset) -> Shape:
    """The height and width at which the pictures will be read."""
    recipe = data.recipe and _resized(data.recipe, data.schema)
    return recipe.image_size if recipe and recipe.image_size else data.schema.inputs[0].shape[1:]


def _resized(recipe: DataRecipe, schema: Schema) -> DataRecipe:
    """Up to the size that the network was trained at. A detector's size follows its boxes, and stays."""
    media = schema.inputs[0].media
    if recipe.image_size or not isinstance(media, PictureFormat) or schema.boxes:
        return recipe
    side = math.sqrt(media.height * media.width)
    zoom = min(max(2 * side, _LEAST_SIDE), _SIDE) / side
    height, width = (
        min(_STRIDE * max(1, round(length * zoom / _STRIDE)), _LONGEST_SIDE) for length in (media.height, media.width)
    )
    return replace(recipe, image_size=(height, width), fingerprint="")


def _drawer(name: str) -> Callable[[Ends], Graph] | None:
    return with_new_head if name == CLASSIFIER else find_template(name).on_backbone


def _chosen(name: str | None, data: Dataset | None) -> str:
    """Whatever can be refused is, before anything is downloaded."""
    suited: Sequence[str] = pretrained_templates(data.schema) if data else [CLASSIFIER]
    name = name or next(iter(suited), CLASSIFIER)
    if not _drawer(name):
        raise LayerloomError(f"The template {name} has no pretrained form. {', '.join(pretrained_templates())} have.")
    if data is None and name != CLASSIFIER:
        raise LayerloomError(f"The pretrained {name} needs data to fit its head to.")
    if data and (objection := objection_to(data.schema, name)):
        raise LayerloomError(f"{f'{data.recipe.source}: the' if data.recipe else 'The'} pretrained {name} {objection}")
    return name


def _project_for(data: Dataset, name: str) -> Project:
    draw, template = _drawer(name), TEMPLATES[name]
    assert draw is not None
    graph = with_room_for_crowds(fit_anchors(draw(Ends.of(data.schema)), data), data)
    if others := data.schema.inputs[1:]:
        graph = with_inputs(graph, others)
    if name == CLASSIFIER:
        training = paced(_HEAD, len(data.train), _HEAD_STEPS)
    else:
        training = training_for(replace(template, training=template.backbone_training or template.training), data)
    return Project(graph, data=data.recipe, schema=data.schema, training=training)


def _read(file: Path, *, with_head: bool) -> Weights:
    """By layer name. A file that was fine-tuned elsewhere may have another head, or none."""
    source, body = read_source(file), Sketch(_IMAGENET.inputs[0].shape)
    if with_head:
        graph = resnet18(Ends.of(_IMAGENET))
    else:
        resnet18_body(body)
        graph = body.then(Ends.of(_IMAGENET).output)
        source = replace(
            source, arrays={key: each for key, each in source.arrays.items() if "fc" not in key.split(".")}
        )
    try:
        match = match_source(replace(source, about={}), file, analyse(graph)) if source.arrays else None
    except FileError as error:
        raise FileError(f"{error} It must hold ResNet-18's weights, named as in torchvision or timm.") from None
    if match is None or any(row.how != "by name" for row in match.layers):
        lacking = next(row.layer for row in match.layers if row.how != "by name") if match else "conv1"
        raise FileError(f"{file}: it has no weights named “{lacking}”, as torchvision's and timm's ResNet-18 have.")
    return {graph.node(key).name: arrays for key, arrays in match.weights.items()}
