"""What may be changed while a run goes on: the learning rate, the gradient's clipping, and which layers are frozen."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from layerloom.core.graph.graph import Graph
from layerloom.core.layers.weighted import Weighted
from layerloom.core.project import Project
from layerloom.core.training.figures import Steer


def steer_of(project: Project, step: int = 0) -> Steer:
    frozen = sorted(node.id for node in project.graph.nodes if node.layer.frozen)
    return Steer(step, project.training.learning_rate, project.training.clip, tuple(frozen))


def with_frozen(graph: Graph, frozen: Collection[str]) -> Graph:
    for node in graph.nodes:
        if isinstance(node.layer, Weighted) and node.layer.frozen != (node.id in frozen):
            graph = graph.replace_layer(node.id, node.layer.replace(trainable=node.id not in frozen))
    return graph


def steered(project: Project, steer: Steer) -> Project:
    training = project.training.replace(learning_rate=steer.learning_rate, clip=steer.clip)
    return replace(project, graph=with_frozen(project.graph, steer.frozen), training=training)


def in_force(project: Project, steering: Sequence[Steer], step: int) -> Steer:
    """What holds for the step that follows `step` others."""
    return next((steer for steer in reversed(steering) if steer.step <= step), None) or steer_of(project)


def describe_steering(project: Project, steering: Sequence[Steer]) -> list[tuple[int, str]]:
    """Each step at which something changed, with a few words on what."""
    pairs = zip([steer_of(project), *steering], steering, strict=False)
    return [(now.step, words) for before, now in pairs if (words := ", ".join(_changes(project, before, now)))]


def _changes(project: Project, before: Steer, now: Steer) -> Iterator[str]:
    if now.learning_rate != before.learning_rate:
        yield f"learning rate {now.learning_rate:g}"
    if now.clip != before.clip:
        yield "no clipping" if now.clip == "off" else f"clip at {now.clip:g}"
    for node in project.graph.nodes:
        if (node.id in now.frozen) != (node.id in before.frozen):
            yield f"{'froze' if node.id in now.frozen else 'unfroze'} {node.name}"
