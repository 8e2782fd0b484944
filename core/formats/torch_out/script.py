"""A module's source in the making: what its constructor makes, and the statements of `forward`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from layerloom.core.arrays import Shape
from layerloom.core.formats.torch_out.names import Names
from layerloom.core.program.values import Value, Weight


@dataclass(frozen=True)
class Statement:
    """In `code`, {0}, {1} and so on stand for the inputs. `label` is what its results would like to be called."""

    outputs: tuple[Value, ...]
    code: str
    inputs: tuple[Value, ...]
    label: str


class Script:
    """`keys` holds each weight's name in the module's state, and `helpers` the source of what the statements call."""

    def __init__(self) -> None:
        self.constructor: list[str] = []
        self.statements: list[Statement] = []
        self.keys: dict[Weight, str] = {}
        self.helpers: dict[str, None] = {}
        self._attributes = Names()
        self._name = ""
        self._attribute: str | None = None
        self._members = Names()

    def begin(self, name: str) -> None:
        """What follows belongs to the layer of this name."""
        self._name, self._attribute, self._members = name, None, Names()

    def say(self, outputs: Sequence[Value], code: str, inputs: Sequence[Value]) -> None:
        self.statements.append(Statement(tuple(outputs), code, tuple(inputs), self._name))

    def then(self, code: str, x: Value) -> Value:
        """A statement whose result is no value of the program's."""
        self.say([result := Value(x.shape)], code, [x])
        return result

    def module(self, code: str, weights: Sequence[Weight] = ()) -> str:
        """Makes the layer's module, whose own weights have these names, and returns how to refer to it."""
        self._attribute = self._attributes.claim(self._name)
        self.keys |= {weight: f"{self._attribute}.{weight.name}" for weight in weights}
        learned = [weight.trainable for weight in weights]
        self.constructor.append(
            f"self.{self._attribute} = {code}" + ".requires_grad_(False)" * (bool(learned) and not any(learned))
        )
        return f"self.{self._attribute}"

    def weight(self, weight: Weight | None) -> str:
        """Makes a parameter in the layer's module, and returns how to refer to it."""
        if weight is None:
            return "None"
        owner = f"self.{self._attribute}" if self._attribute else self.module("nn.Module()")
        member = self._members.claim(weight.name)
        self.keys[weight] = f"{self._attribute}.{member}"
        frozen = "" if weight.trainable else ", requires_grad=False"
        self.constructor.append(f"{owner}.{member} = nn.Parameter(torch.zeros({items(weight.shape)}){frozen})")
        return f"{owner}.{member}"

    def buffer(self, name: str, code: str) -> str:
        """A tensor that moves with the module, and is no part of its state."""
        attribute = self._attributes.claim(f"{self._name}_{name}")
        self.constructor.append(f'self.register_buffer("{attribute}", {code}, persistent=False)')
        return f"self.{attribute}"

    def forward(
        self, arguments: Mapping[Value, str], results: Sequence[Value], same: Mapping[Value, Value]
    ) -> tuple[list[str], list[str], list[str]]:
        """The names of the arguments, the lines that the results need, and the results' names.

        What only the next line reads is called x, so that a chain reads as one. `same` says which values are others.
        """
        results = [same.get(value, value) for value in results]
        said = [
            replace(each, inputs=tuple(same.get(value, value) for value in each.inputs)) for each in self.statements
        ]
        statements, variables = _needed(said, results), Names()
        for helper in self.helpers:
            variables.claim(helper.split()[1].partition("(")[0])
        readers: dict[Value, set[int]] = defaultdict(set)
        for number, inputs in enumerate([*(each.inputs for each in statements), results]):
            for value in inputs:
                readers[value].add(number)
        names, lines = {value: variables.claim(name) for value, name in arguments.items()}, []
        for number, statement in enumerate(statements):
            for port, value in enumerate(statement.outputs):
                passing = port == 0 and readers[value] == {number + 1}
                label = f"{statement.label}_places" if value.type == "index" else statement.label
                names[value] = "x" if passing else variables.claim(label) if readers[value] else "_"
            targets = ", ".join(names[value] for value in statement.outputs)
            lines.append(f"{targets} = {statement.code.format(*(names[value] for value in statement.inputs))}")
        return [names[value] for value in arguments], lines, [names[value] for value in results]


def _needed(statements: Sequence[Statement], results: Sequence[Value]) -> list[Statement]:
    needed, kept = set(results), []
    for statement in reversed(statements):
        if needed.intersection(statement.outputs):
            needed.update(statement.inputs)
            kept.append(statement)
    return kept[::-1]


def items(values: Sequence[object]) -> str:
    return ", ".join(map(str, values))


def size(lengths: Shape) -> str:
    """One number if it is the same along every axis."""
    return str(lengths[0] if len(set(lengths)) == 1 else lengths)


def options(**given: tuple[object, object]) -> str:
    """Keyword arguments, each given as its value and PyTorch's default. Those that are the default are left out."""
    return "".join(f", {name}={value}" for name, (value, default) in given.items() if str(value) != str(default))


def real(value: float) -> str:
    return f'float("{value}")' if value - value else repr(float(value))


def margins(before: Shape, after: Shape) -> str:
    """As `F.pad` takes them: the last axis first, and none for the first axes if they have none."""
    pairs = list(zip(before, after, strict=True))
    while len(pairs) > 1 and pairs[0] == (0, 0):
        del pairs[0]
    return str(tuple(pad for pair in reversed(pairs) for pad in pair))
