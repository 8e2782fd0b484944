"""What the search on the canvas offers for the text so far, and what each offer does to the project."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.drawing import blocks, edits
from layerloom.core.drawing.catalogue import BLOCKS, Entry
from layerloom.core.drawing.outline import End
from layerloom.core.drawing.phrases import Wish, hint, matches, read_wish, steps_of, words_of
from layerloom.core.drawing.pieces import Anchor, Piece, attach
from layerloom.core.drawing.placement import placed
from layerloom.core.errors import GraphError, LayerloomError, SettingError
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.base import Layer
from layerloom.core.layers.ends import Input
from layerloom.core.project import Project

_CLOSE_RIVALS = 12


class Change(NamedTuple):
    """A project, what to call the edit in the Undo menu, and the layers to select afterwards."""

    project: Project
    label: str
    selection: tuple[str, ...]


@dataclass(frozen=True)
class Offer:
    """`take` raises `LayerloomError` with the reason if it can't be done, which `refusal` may foretell."""

    title: str
    family: str
    detail: str
    take: Callable[[], Change]
    refusal: str = ""


class Adder:
    """Adds things at an anchor. `selection` is what “to” and “from” connect."""

    def __init__(
        self,
        project: Project,
        analysis: Analysis,
        entries: Mapping[str, Entry],
        anchor: Anchor,
        selection: Collection[str] = (),
    ) -> None:
        self._project, self._analysis, self._entries = placed(project), analysis, entries
        self._anchor, self._selection = anchor, selection

    def offers(self, text: str) -> list[Offer]:
        *earlier, last = steps_of(text)
        words = words_of(last)
        if not earlier and self._selection and (words[1:] or text.endswith(" ")) and words[:1] in (["to"], ["from"]):
            return self._connections(words[0], " ".join(words[1:]))
        if earlier and not last:
            *earlier, last = earlier
        try:
            adder, labels = self._after(earlier)
        except LayerloomError as error:
            return [Offer(", ".join(earlier), "", "", partial(_refuse, str(error)), str(error))]
        return adder._offers_for(last, labels)

    def add(self, wish: Wish, earlier: Sequence[str] = ()) -> Change:
        project, anchor = self._project, self._anchor
        if wish.branch:
            anchor = Anchor(self._outlet(wish.branch), (), anchor.corner)
        piece = wish.entry.piece(self._shape_at(anchor.source), wish.settings)
        others = [self._outlet(name) for name in wish.others]
        if others and sum(len(node.inputs) for node in piece.drawing.graph.nodes[:1]) <= len(others):
            raise SettingError(f"{wish.entry.title} has no other input. For a branch, type “from {wish.others[0]}”.")
        project, layers = attach(project, piece, anchor, others)
        if piece.drawing.blocks:
            if wish.name:
                project = blocks.rename_block(project, project.blocks[-1], wish.name)
            project = blocks.repeat(project, project.blocks[-1], wish.times) if wish.times != 1 else project
            layers = project.blocks[-1].layers
        elif wish.times != 1:
            raise GraphError("Only a block can be repeated. Group the layers first, with Ctrl+G.")
        elif wish.name:
            project = edits.rename(project, layers[0], wish.name)
        return Change(project, f"add {len(earlier) + 1} in a row" if earlier else f"add {wish.entry.title}", layers)

    def _after(self, steps: Sequence[str]) -> tuple["Adder", list[str]]:
        """Takes the best offer for each step."""
        adder, done = self, []
        for step in filter(None, steps):
            offers = adder._offers_for(step, ())
            if not offers:
                raise SettingError(f"No layer or block matches “{step}”.")
            project, label, layers = offers[0].take()
            anchor = Anchor.after(project.graph, layers)
            if anchor.source is None and not anchor.targets:
                anchor = replace(adder._anchor, corner=None)
            adder = Adder(project, analyse(project.graph), self._entries, anchor)
            done.append(label)
        return adder, done

    def _offers_for(self, step: str, earlier: Sequence[str]) -> list[Offer]:
        ranked, names = [], list(named_parts(self._project))
        for place, (rank, entry, rest) in enumerate(matches(step, self._entries.values())):
            try:
                wish = read_wish(entry, rest, names)
                is_close = step and place < _CLOSE_RIVALS
                detail, suits = self._foretell(wish) if is_close else (hint(entry), self._can_be_wired(entry))
                offer = Offer(entry.title, entry.family, detail, partial(self.add, wish, earlier))
            except LayerloomError as error:
                offer, suits = Offer(entry.title, entry.family, "", partial(_refuse, str(error)), str(error)), False
            ranked.append(((*rank, bool(offer.refusal), not suits), offer))
        return [offer for _, offer in sorted(ranked, key=lambda each: each[0])]

    def _can_be_wired(self, entry: Entry) -> bool:
        """An Input can't follow anything, and an Output or another loss can't feed anything."""
        anchor, kind = self._anchor, entry.source
        is_end = isinstance(kind, type) and issubclass(kind, Layer) and not kind().output_ports
        return not ((entry.source is Input and anchor.source) or (is_end and anchor.targets))

    def _foretell(self, wish: Wish) -> tuple[str, bool]:
        """The settings so far and the shape that would come out, and whether it suits what arrives."""
        shape = self._shape_at(self._outlet(wish.branch) if wish.branch else self._anchor.source)
        fields = {each.name: each for each in wish.entry.fields}
        said = ", ".join(f"{name} {fields[name].format(value)}" for name, value in wish.settings.items())
        said = said or hint(wish.entry)
        if isinstance(wish.entry.source, Piece) or wish.entry.family == BLOCKS:
            return said, True
        layer = wish.entry.piece(shape, wish.settings).drawing.graph.nodes[0].layer
        if shape is None or len(layer.input_ports) != 1 or not layer.output_ports:
            return said, True
        result = _shape_after(layer, shape)
        return (f"→ {format_shape(result)}   {said}".strip(), True) if result else (said, False)

    def _connections(self, way: str, text: str) -> list[Offer]:
        def join(layers: tuple[str, ...]) -> Change:
            ends = (self._selection, layers) if way == "to" else (layers, self._selection)
            return Change(edits.join(self._project, *ends), "connect", layers if way == "to" else (*self._selection,))

        found = [each for each in find(self._project, text) if set(each[2]).isdisjoint(self._selection)]
        return [
            Offer(f"{way} {name}", family, f"Connect {way} it", partial(join, layers)) for name, family, layers in found
        ]

    def _outlet(self, name: str) -> End:
        outlet = edits.outlet_of(self._project.graph, named_parts(self._project)[name])
        if outlet is None:
            raise GraphError(f"“{name}” has no output.")
        return outlet

    def _shape_at(self, source: End | None) -> Shape | None:
        facts = self._analysis.facts.get(source[0]) if source else None
        return facts.shapes[source[1]] if facts and source else None


def named_parts(project: Project) -> dict[str, tuple[str, ...]]:
    """The layers that each name stands for."""
    return {block.name: block.layers for block in project.blocks} | {n.name: (n.id,) for n in project.graph.nodes}


def find(project: Project, text: str) -> list[tuple[str, str, tuple[str, ...]]]:
    """The name, family and layers of each layer or block whose name or kind has all the words, the best first."""
    words, typed, found = text.lower().split(), text.strip().lower(), []
    for name, layers in named_parts(project).items():
        node = project.graph.wiring.nodes[layers[0]]
        title, family = (node.layer.title, node.layer.family) if node.name == name else ("block", BLOCKS)
        if all(word in f"{name} {title}".lower() for word in words):
            found.append((name, family, layers))
    return sorted(found, key=lambda each: (each[0].lower() != typed, not each[0].lower().startswith(typed)))


@lru_cache(256)
def _shape_after(layer: Layer, shape: Shape) -> Shape | None:
    try:
        graph = Graph().add(Input(shape), name="arriving").add(layer, "arriving")
    except LayerloomError:
        return None
    facts = analyse(graph).facts.get(graph.nodes[1].id)
    return facts.shapes[0] if facts else None


def _refuse(reason: str) -> Change:
    raise SettingError(reason)
