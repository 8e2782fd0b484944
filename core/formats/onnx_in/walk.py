"""Going through a model's nodes, and turning each into a constant or into layers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import onnx

from layerloom.core.errors import SettingError
from layerloom.core.formats.onnx_in.arithmetic import ARITHMETIC
from layerloom.core.formats.onnx_in.calls import Allowance, Call, Handler, Known, Places
from layerloom.core.formats.onnx_in.flow import Flow
from layerloom.core.formats.onnx_in.folding import FOLDING, MEASURING, VALUE_BY_VALUE
from layerloom.core.formats.onnx_in.idioms import Made, recognise
from layerloom.core.formats.onnx_in.loops import recurrent_loop
from layerloom.core.formats.onnx_in.masks import softmax_scores, with_finite_mask
from layerloom.core.formats.onnx_in.moves import MOVES
from layerloom.core.formats.onnx_in.nodes import (
    attributes_of,
    label_of,
    names_read,
    needed_nodes,
    operator_of,
    scope_of,
)
from layerloom.core.formats.onnx_in.products import PRODUCTS
from layerloom.core.formats.onnx_in.protos import array_of, text
from layerloom.core.formats.onnx_in.recurrent import RECURRENT
from layerloom.core.formats.onnx_in.reducing import REDUCTIONS
from layerloom.core.formats.onnx_in.refusals import NODE_FAULTS, MisfitError, Refusal, UnsupportedError, require
from layerloom.core.formats.onnx_in.resizing import RESIZING
from layerloom.core.formats.onnx_in.windows import WINDOWS
from layerloom.core.layers.activations import Identity

OPERATORS: Mapping[str, Handler] = {**MOVES, **ARITHMETIC, **PRODUCTS, **REDUCTIONS, **WINDOWS, **RESIZING, **RECURRENT}

_NO_LAYER = "No layer does this."
_WEIGHTED = {*PRODUCTS, *WINDOWS, *RECURRENT, "BatchNormalization"}


@dataclass(frozen=True, eq=False)
class _Fault:
    """Why a value is in doubt: its own `refusal`, if any, with its node's `place` in the model, and its inputs'."""

    earlier: tuple["_Fault", ...]
    refusal: Refusal | None = None
    place: int = 0


class Walk:
    """`values` has None for a value that can't be had, and `faults` leads to the refusals that it depends on.

    A refusal doesn't end the walk: it may turn out to be part of a GELU, say, and the user should hear of all at once.
    """

    def __init__(self, opset: int, allowance: Allowance, values: Mapping[str, Known | None]) -> None:
        self.values = dict(values)
        self.faults: dict[str, _Fault | None] = {}
        self.met_misfit = False
        self._opset, self._allowance = opset, allowance
        self._made: dict[str, Made] = {}
        self._scores: dict[str, int | None] = {}
        self._count = 0

    def through(self, graph: onnx.GraphProto) -> None:
        for tensor in graph.initializer:
            try:
                self.values[tensor.name] = array_of(tensor)
            except NODE_FAULTS as fault:
                self.values[tensor.name] = None
                self.faults[tensor.name] = _Fault((), Refusal(text(tensor.name), "Weights", _reason(fault)))
        self._scores |= softmax_scores(graph)
        with np.errstate(all="ignore"):
            for node, wanted in needed_nodes(graph):
                self._count += 1
                self._visit(node, wanted)

    def refusals(self, names: Iterable[str]) -> list[Refusal]:
        met = dict.fromkeys(self._faults_of(names))
        waiting = list(met)
        while waiting:
            new = [fault for fault in waiting.pop().earlier if fault not in met]
            met |= dict.fromkeys(new)
            waiting += new
        return list(dict.fromkeys(each.refusal for each in sorted(met, key=lambda each: each.place) if each.refusal))

    def _faults_of(self, names: Iterable[str]) -> tuple[_Fault, ...]:
        return tuple(filter(None, map(self.faults.get, names)))

    def _visit(self, node: onnx.NodeProto, wanted: Sequence[bool]) -> None:
        operator = operator_of(node)
        args = [self.values.get(name) for name in node.input]
        call = Call(operator, {}, args, wanted, self._opset, self._allowance)
        faults = self._faults_of(node.input if operator == "If" else names_read(node))
        results: Sequence[Known | None] = []
        refusal = None
        try:
            call = replace(call, attributes=attributes_of(node))
            results = self._results(node, call)
        except NODE_FAULTS as fault:
            self.met_misfit |= isinstance(fault, MisfitError)
            refusal = Refusal(label_of(node), operator, _reason(fault))
            # Its shape is still known, so that the nodes after it can be judged too.
            if operator in VALUE_BY_VALUE and len(args) == 1 and isinstance(args[0], Flow):
                results = [args[0].through(Identity())]
        if operator == "If" and results:
            faults += self._faults_of(each.name for each in self._branch(call).output)
        doubt, scope = _Fault(faults, refusal, self._count) if faults or refusal else None, scope_of(node)
        for at, name in enumerate(node.output):
            value = results[at] if at < len(results) else None
            if name:
                self._keep(name, value, doubt, Made(self._count, call, node.input))
                _name_steps(self.values[name], scope)

    def _keep(self, name: str, value: Known | None, fault: _Fault | None, made: Made) -> None:
        self.values[name], self.faults[name] = value, fault
        if not isinstance(value, np.ndarray):
            self._made[name] = made
            if found := recognise(name, self._made, self.values):
                self.values[name], self.faults[name] = found[1], self.faults.get(found[0])

    def _results(self, node: onnx.NodeProto, call: Call) -> Sequence[Known | None]:
        operator = call.operator
        require(is_known(node), _NO_LAYER)
        for name in node.input:
            require(not name or name in self.values, f"Its input “{text(name)}” comes from no earlier node.")
        if any(name and self.values[name] is None for name in node.input):
            require(operator in OPERATORS or operator not in VALUE_BY_VALUE or not self._is_data(node), _NO_LAYER)
            return []
        is_fixed = all(arg is None or isinstance(arg, np.ndarray) for arg in call.args)
        require(
            operator == "MaxUnpool" or not any(isinstance(arg, Places) for arg in call.args),
            "It takes a pool's indices.",
        )
        if operator == "If":
            self.through(branch := self._branch(call))
            return [self.values[each.name] for each in branch.output]
        result: Known | Sequence[Known | None]
        if operator == "Loop":
            result = recurrent_loop(call, self.values, self._run_body)
        elif operator in MEASURING or is_fixed:
            require(operator in FOLDING, "It has only constants to work on, and Layerloom can't work it out.")
            result = FOLDING[operator](call)
        else:
            require(operator in OPERATORS, _NO_LAYER)
            if operator in _WEIGHTED:
                self._allowance.keep(sum(arg.size for arg in call.args if isinstance(arg, np.ndarray)))
            if node.output[0] in self._scores:
                call = with_finite_mask(call, self._scores[node.output[0]])
            result = OPERATORS[operator](call)
        results = [result] if isinstance(result, Flow | Places | np.ndarray) else result
        missing = [at for at, used in enumerate(call.wanted) if used and (at >= len(results) or results[at] is None)]
        require(not missing, "One of its outputs is used that no layer gives.")
        return results

    def _is_data(self, node: onnx.NodeProto) -> bool:
        """After a refusal, shape arithmetic is unknown too, but is not to blame."""
        waiting, seen = list(node.input), set[str]()
        while waiting and len(seen) < 200:
            name = waiting.pop()
            if isinstance(self.values.get(name), Flow):
                return True
            if name not in seen and name in self._made and self._made[name].call.operator not in MEASURING:
                waiting += self._made[name].inputs
            seen.add(name)
        return bool(waiting)

    def _branch(self, call: Call) -> onnx.GraphProto:
        branch: onnx.GraphProto = call.get("then_branch" if call.constant(0, "condition").item() else "else_branch")
        return branch

    def _run_body(self, body: onnx.GraphProto, given: Mapping[str, Known | None]) -> Mapping[str, Known | None]:
        inner = Walk(self._opset, self._allowance, given)
        inner.through(body)
        return inner.values


def is_known(node: onnx.NodeProto) -> bool:
    operator = operator_of(node)
    return operator in OPERATORS or operator in FOLDING or operator in ("If", "Loop")


def lacking_operators(graph: onnx.GraphProto) -> list[Refusal]:
    """What can be said with no shapes to go by."""
    return [
        Refusal(label_of(node), operator_of(node), _NO_LAYER) for node, _ in needed_nodes(graph) if not is_known(node)
    ]


def _reason(fault: Exception) -> str:
    if isinstance(fault, UnsupportedError):
        return str(fault)
    if isinstance(fault, SettingError):
        return f"It is beyond the layer's limits. {fault}"
    return "It is damaged: its attributes, inputs or numbers don't fit together."


def _name_steps(value: Known | None, scope: str) -> None:
    waiting = [value.tap.step] if isinstance(value, Flow) else []
    while waiting:
        step = waiting.pop()
        if step.scope is None:
            step.scope = scope
            waiting += [tap.step for tap in step.sources]
