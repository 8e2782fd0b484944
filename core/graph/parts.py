"""What a graph is made of."""

import secrets
from dataclasses import dataclass, field
from functools import cached_property

from layerloom.core.layers.base import Layer, Port


@dataclass(frozen=True)
class Node:
    """A layer in a graph. The id never changes and is never reused, so weights can be kept under it."""

    name: str
    layer: Layer
    id: str = field(default_factory=lambda: secrets.token_hex(6))

    @cached_property
    def inputs(self) -> tuple[Port, ...]:
        return self.layer.input_ports

    @cached_property
    def outputs(self) -> tuple[Port, ...]:
        return self.layer.output_ports


@dataclass(frozen=True)
class Wire:
    """From an output port to an input port. Layers are named by id, and ports are numbered from 0."""

    source: str
    target: str
    source_port: int = 0
    target_port: int = 0
