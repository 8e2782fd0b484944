"""From what a panel is set to, to the layer, aspect and choice that it will show."""

from dataclasses import replace

from layerloom.app.window.views.look import Look
from layerloom.core.graph.analysis import Analysis
from layerloom.core.layers.detection_losses import DetectionLoss
from layerloom.core.looking.plane import is_planar
from layerloom.core.looking.structure import shown_values
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.weights import fitting_weights
from layerloom.widgets.views.focus import default_layer, last_hidden_layer
from layerloom.widgets.views.pictures.boxed import scale_names
from layerloom.widgets.views.pictures.kinds import Notice
from layerloom.widgets.views.pictures.outputs import is_image_shape
from layerloom.widgets.views.scene import ASPECTS, OF_BOXES, Aspect, Scene, Sheet, Wish

OUTPUTS, GRADIENTS = "outputs", "gradients of the outputs"
JOINED = "all scales"
_OF_WEIGHTS = ("weights", "weight gradients", "updates")
_OF_THE_NETWORK = ("boundary", "images", *OF_BOXES)


def resolve(look: Look, wish: Wish) -> Sheet:
    """A sheet that lacks only its picture. If it can have none, its notice says why."""
    scene, analysis = look.scene, look.analysis
    aspects = _aspects(look)
    layer = wish.layer or scene.selected
    aspect = wish.aspect if wish.aspect in aspects else _suited(analysis, wish, aspects, layer)
    ends = image_outputs(analysis) if aspect == "images" else [node.id for node in analysis.outputs]
    ends = box_outputs(analysis) if aspect in OF_BOXES else ends
    if aspect in _OF_THE_NETWORK and ends and layer not in ends:
        layer = ends[0]
    layer = layer or (last_hidden_layer(analysis) if aspect == "unit maps" else None) or default_layer(analysis)
    graphs = [graph for graph in (scene.graph, analysis.graph) if layer and layer in graph]
    title = ASPECTS[aspect][1].format(graphs[0].node(layer).name) if layer and graphs else aspect.capitalize()
    if reason := _nothing_to_show(scene, layer, exists=bool(graphs)):
        return Sheet(Notice(reason), title, replace(wish, aspect=aspect, layer=layer), aspects)
    assert layer is not None
    objective = look.box_objective(layer) if aspect == "objectness" else None
    choices = _scales(objective) if objective else _choices(analysis, layer, aspect)
    choice = wish.choice if wish.choice in choices else next(iter(choices), "")
    short = aspect.capitalize() if aspect in _OF_THE_NETWORK else f"{graphs[0].node(layer).name} {aspect}"
    remark = f": {choice}" if choice and choice != choices[0] else ""
    if aspect == "weights" and choices and layer not in fitting_weights(analysis, scene.subject.weights):
        remark += " (untrained)"
    title, short = title + remark, short + remark
    return Sheet(Notice(""), title, Wish(wish.usual, aspect, layer, choice), aspects, choices, short_title=short)


def layer_of(sheet: Sheet) -> str:
    assert sheet.shown.layer is not None
    return sheet.shown.layer


def image_outputs(analysis: Analysis) -> list[str]:
    known = [node.id for node in analysis.outputs if node.id in analysis.facts]
    boxes = box_outputs(analysis)
    return [layer for layer in known if layer not in boxes and is_image_shape(analysis.facts[layer].shapes[0])]


def box_outputs(analysis: Analysis) -> list[str]:
    return [node.id for node in analysis.outputs if isinstance(node.layer, DetectionLoss)]


def _aspects(look: Look) -> tuple[Aspect, ...]:
    planar = is_planar(look.bench.schema)
    apply = {"boundary": planar and look.analysis.outputs, "unit maps": planar, "images": image_outputs(look.analysis)}
    apply |= dict.fromkeys(OF_BOXES, box_outputs(look.analysis))
    return tuple(aspect for aspect in ASPECTS if apply.get(aspect, True))


def _suited(analysis: Analysis, wish: Wish, aspects: tuple[Aspect, ...], layer: str | None) -> Aspect:
    if wish.usual == "weights":
        return "boundary" if "boundary" in aspects else "boxes" if "boxes" in aspects else "weights"
    if "objectness" in aspects and layer in (None, *box_outputs(analysis)):
        return "objectness"
    if "unit maps" in aspects and all(node.id != layer for node in analysis.outputs):
        return "unit maps"
    return "images" if "images" in aspects and layer in (None, *image_outputs(analysis)) else "outputs"


def _scales(objective: BoxObjective) -> tuple[str, ...]:
    names = scale_names(objective)
    return (JOINED, *names) if len(names) > 1 else names


def _choices(analysis: Analysis, layer: str, aspect: Aspect) -> tuple[str, ...]:
    weights = tuple(weight.name for weight in analysis.facts[layer].weights)
    if aspect == "histogram":
        return (*weights, OUTPUTS, GRADIENTS)
    if aspect in ("outputs", "output gradients"):
        return tuple(shown_values(analysis, layer))
    return weights if aspect in _OF_WEIGHTS else ()


def _nothing_to_show(scene: Scene, layer: str | None, *, exists: bool) -> str | None:
    analysis = scene.subject.analysis
    if layer is None:
        return "Drag an Input and some layers onto the canvas, and wire them up, to see inside them."
    if not exists:
        return "This layer was deleted. Undo brings it back."
    if scene.is_of_a_run and all(node.id != layer for node in analysis.network):
        return "This layer is not part of the network that is being trained."
    if layer not in analysis.facts:
        problems = analysis.problems_of(layer)
        return problems[0].message if problems else "A layer before this one has a problem. Put that right first."
    return None
