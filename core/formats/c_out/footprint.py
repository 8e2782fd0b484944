"""The RAM and flash that a network would need as C, from its shapes alone."""

from collections import Counter
from dataclasses import dataclass

from layerloom.core.formats.c_out.obstacles import obstacles
from layerloom.core.formats.c_out.plan import float_plan, int8_plan
from layerloom.core.formats.exporting.job import Obstacle
from layerloom.core.graph.analysis import Analysis
from layerloom.core.project import Budget


@dataclass(frozen=True)
class LayerCost:
    """`ram` is all that is in use while the layer runs. Layers that are done in one call count under the first."""

    layer: str
    name: str
    ram: int
    flash: int


@dataclass(frozen=True)
class Footprint:
    """The bytes of the static buffer and of the constants, and of the caller's own arrays of floats."""

    ram: int
    flash: int
    input_bytes: int
    output_bytes: int
    layers: tuple[LayerCost, ...]


def footprint(analysis: Analysis, int8: bool = False) -> Footprint | list[Obstacle]:
    """The figures that an export would state, or else why there could be none."""
    if analysis.errors:
        return [Obstacle(None, "The network has errors.")]
    if found := obstacles(analysis, int8):
        return found
    plan = int8_plan(analysis, {}) if int8 else float_plan(analysis, {})
    ram, flash = Counter[str](), plan.flash_by_layer
    for call, in_use in zip(plan.calls, plan.layout.in_use, strict=True):
        ram[call.layers[0]] = max(ram[call.layers[0]], in_use)
    costs = (LayerCost(node.id, node.name, ram[node.id], flash.get(node.id, 0)) for node in analysis.network)
    taken = 4 * sum(each.size for each in plan.signature.inputs)
    given = 4 * sum(each.size for each in plan.signature.outputs)
    return Footprint(plan.ram_bytes, plan.flash_bytes, taken, given, tuple(c for c in costs if c.ram or c.flash))


def overruns(ram: int, flash: int, budget: Budget) -> list[str]:
    """A sentence for each limit that is passed."""
    return [
        f"It needs {needed - limit:,} bytes more {name} than the budget of {limit:,}."
        for name, needed, limit in (("RAM", ram, budget.ram), ("flash", flash, budget.flash))
        if limit and needed > limit
    ]
