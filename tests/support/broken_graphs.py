"""Sound networks, and seeded ways to spoil them."""

from contextlib import suppress
from dataclasses import replace

from layerloom.core import LayerloomError, Output
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.graph.mending.edits import bypassed, inserted
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.table import TEMPLATES
from support.layer_cases import CASES
from support.random_graphs import random_graph, varied_graph

_LAYERS = [layer for layer, _ in CASES]
_SHAPES = [(5,), (3, 20), (20, 3), (1, 6, 6), (3, 16, 16)]


def sound_graphs(seed):
    """Each with its schema or None: a third of the templates, and some random graphs."""
    for template in list(TEMPLATES.values())[seed % 3 :: 3]:
        shape = (3, 40) if template.takes == "windows" else (1, 28, 28)
        schema = Schema((InputSchema("x", shape),), (TargetSchema("y", (3,), ("a", "b", "c")),))
        yield template.draw(Ends.of(schema)), schema
    for number in range(3):
        yield random_graph(3 * seed + number), None
        yield varied_graph(3 * seed + number), None


def broken(graph, schema, chance):
    for _ in range(chance.randint(1, 3)):
        with suppress(LayerloomError):
            graph, schema = _spoil(graph, schema, chance)
    return graph, schema


def _spoil(graph, schema, chance):
    node, wire, way = chance.choice(graph.nodes), chance.choice(graph.wires), chance.randrange(10)
    sized = [field for field in node.layer.fields() if field.kind in ("integer", "sizes")]
    if way == 0:
        graph = graph.disconnect(wire)
    elif way == 1:
        graph = graph.remove(chance.choice([node, graph.nodes[0], graph.nodes[-1]]).id)
    elif way == 2:
        graph = bypassed(graph, node)
    elif way == 3:
        graph = graph.add(chance.choice(_LAYERS), wire.source)
    elif way in (4, 5) and sized:
        change = {chance.choice(sized).name: chance.choice([1, 2, 3, 5, 7, 40])}
        graph = graph.replace_layer(node.id, node.layer.replace(**change))
    elif way == 6 and isinstance(graph.nodes[-1].layer, Output):
        graph = graph.replace_layer(graph.nodes[-1].id, Output(chance.choice(["mse", "binary-cross-entropy"])))
    elif way == 7 and schema:
        target = chance.choice([TargetSchema("y", (2,), ("a", "b")), TargetSchema("y", chance.choice(_SHAPES))])
        changes = [{"inputs": (InputSchema("x", chance.choice(_SHAPES)),)}, {"targets": (target,)}, {"targets": ()}]
        schema = replace(schema, **chance.choice(changes))
    else:
        graph = inserted(graph, wire, [chance.choice(_LAYERS)])
    return graph, schema
