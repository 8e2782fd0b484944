"""Writes docs/layers.md from the layers' declarations."""

import itertools
from pathlib import Path

from layerloom.core.layers.base import Layer
from layerloom.core.layers.registry import built_in_kinds
from layerloom.core.layers.weighted import Weighted
from layerloom.core.settings import Field

DESTINATION = Path(__file__).resolve().parents[1] / "docs" / "layers.md"

_OPENING = """# Layers

<!-- Written by tools/make_layer_docs.py. Change the declarations in core/layers/, and run it again. -->

A plain name means what it means in PyTorch and ONNX. Shapes are those of one sample, channels first: \
channels×height×width for an image, channels×length for a signal, and steps×features for a sequence. \
Each layer is given with its class in `layerloom.core` and its kind in files. \
In a formula, x is the input, y the output, w the weights and b the biases. \
You can add [your own](python.md#your-own-layers).

## Layers with weights

They all have these settings. A layer lists one again only where its default differs. \
[Training](training.md#initial-weights) gives the rules."""


def page() -> str:
    parts = [_OPENING, _table(list(Weighted.fields()))]
    for family, layers in itertools.groupby(built_in_kinds().values(), lambda layer: layer.family):
        parts.append(f"## {family}")
        tables: dict[str, str] = {}
        for layer in layers:
            parts += _section(layer, tables)
    return "\n\n".join(parts) + "\n"


def _section(layer: type[Layer], tables: dict[str, str]) -> list[str]:
    """`tables` holds those of the family so far, each with the layer that first had it."""
    example = layer()
    facts = [f"`{layer.__name__}`, kind `{layer.kind}`."]
    if isinstance(example, Weighted):
        facts.append("It has weights.")
    for side, ports in (("Inputs", example.input_ports), ("Outputs", example.output_ports)):
        if len(ports) > 1:
            facts.append(f"{side}: {', '.join(port.name for port in ports)}.")
    parts = [f"### {layer.title}", " ".join(facts), layer.help(), layer.when_to_use, f"```text\n{layer.formula}\n```"]
    if own := [field for field in layer.fields() if field not in Weighted.fields()]:
        table = _table(own)
        first = tables.setdefault(table, layer.title)
        parts.append(table if first == layer.title or len(own) < 3 else f"Its settings are those of {first}.")
    return parts


def _table(fields: list[Field]) -> str:
    rows = [f"| `{each.name}` | {each.format(each.default)} | {each.allowed} | {each.explanation} |" for each in fields]
    return "\n".join(["| setting | default | takes | meaning |", "|---|---|---|---|", *rows])


if __name__ == "__main__":
    DESTINATION.write_text(page(), encoding="utf-8", newline="\n")
