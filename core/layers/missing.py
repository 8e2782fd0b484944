"""The stand-in for a layer that a project uses and this installation lacks."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from layerloom.core.layers.base import Layer, Port
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value
from layerloom.core.settings import Field


@dataclass(frozen=True)
class MissingLayer(Layer):
    """Keeps what the file said of a layer, so that saving loses nothing. `reason` says why it can't be used."""

    package: str = ""
    reason: str = ""
    saved_settings: str = "{}"  # as JSON, so that the record stays immutable
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    installed: bool = False  # its package is here, but fails to load or to read it

    @classmethod
    def help(cls) -> str:
        return "This layer isn't available here. Its settings, wires and weights are kept, and work again once it is."

    @classmethod
    def fields(cls) -> tuple[Field, ...]:
        return ()

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return self.inputs

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return self.outputs

    @property
    def summary(self) -> str:
        return "can't be loaded" if self.installed else "not installed"

    def stored_settings(self) -> dict[str, Any]:
        return dict(json.loads(self.saved_settings))

    def lower(self, program: Builder, *inputs: Value) -> Value:
        raise LookupError(self.reason)


@cache
def missing_kind(kind: str) -> type[MissingLayer]:
    """A class for each kind, since a layer's kind and title belong to its class."""
    return type("MissingLayer", (MissingLayer,), {"kind": kind, "title": kind, "__module__": __name__})
