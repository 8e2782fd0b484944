"""What the export dialog says of each format, before anything is written. Nothing here touches the window."""

import shlex
from pathlib import Path
from urllib.parse import quote

from layerloom.app.diagrams import DIAGRAM_KINDS
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.c_out.footprint import overruns
from layerloom.core.formats.exporting.description import describe
from layerloom.core.formats.exporting.signature import signature_of
from layerloom.core.formats.exports import FORMATS, Format, describe_sizes
from layerloom.core.graph.memory import require_room_to_run
from layerloom.core.model import Model
from layerloom.core.wording import list_all, list_some
from layerloom.widgets.exporting.dialog import Choice, Preview

USAGE, SIGNATURE = "How to use it", "What goes in and out"

_MOST_OBSTACLES = 6
_ICONS = {".onnx": "graph-outline", ".py": "language-python", ".c": "chip", ".json": "code-json"}
_DIAGRAMS = {
    ".svg": ("The drawing as it is, with text as text, for a paper or a slide. It stays sharp at any size.", "svg"),
    ".png": ("The drawing as a picture, for anything that takes no SVG.", "image-outline"),
    ".dot": ("Every layer and wire, for Graphviz to lay out.", "sitemap-outline"),
}


def choices() -> list[Choice]:
    formats = [
        Choice(each.suffix, each.title, each.purpose, _group(each), _icon(_ICONS.get(each.suffix, "matrix")), each.int8)
        for each in FORMATS.values()
    ]
    diagrams = [
        Choice(suffix, title, _DIAGRAMS[suffix][0], "The design alone", _icon(_DIAGRAMS[suffix][1]))
        for suffix, title in DIAGRAM_KINDS.items()
    ]
    return formats + diagrams


def preview(model: Model, path: Path, int8: bool) -> Preview:
    suffix, analysis = path.suffix.lower(), model.analysis
    if suffix in DIAGRAM_KINDS:
        return Preview(f"Writes {path.name}.", texts={USAGE: _diagram_usage(path)})
    chosen = FORMATS[suffix]
    files = f"Writes {list_all([each.name for each in chosen.files(path)])}."
    if chosen.graph_alone:
        return Preview(files, texts={USAGE: chosen.writer.usage(path, analysis, int8)})
    if obstacles := _obstacles(model, chosen, int8):
        return Preview(files, obstacles=obstacles)
    texts = {USAGE: chosen.writer.usage(path, analysis, int8)}
    if chosen.runner:
        texts[SIGNATURE] = "\n".join(describe(signature_of(analysis), analysis))
    sizes, advice = "", []
    if untrained := model.untrained_layers:
        advice.append(f"Not trained yet: {list_some(untrained, 5)}. Their first weights would be exported.")
    if chosen.writer.sizes:
        ram, flash = chosen.writer.sizes(analysis, int8)
        budget = model.project.budget
        advice += (over := overruns(ram, flash, budget))
        sizes = describe_sizes(ram, flash) + " That is within the budget." * bool(
            (budget.ram or budget.flash) and not over
        )
        sizes += "\nIts accuracy before and after is measured as it is exported." * int8
    if int8 and model.project.data is None:
        return Preview(files, sizes, "Int8 is calibrated on the training data. Give the project some first.")
    return Preview(files, sizes, advice="\n".join(advice), texts=texts)


def _obstacles(model: Model, chosen: Format, int8: bool) -> str:
    found = [str(each) for each in chosen.obstacles(model.analysis, int8)]
    if not found:
        try:
            require_room_to_run(model.analysis)
        except LayerloomError as error:
            return str(error)
        return ""
    if len(found) > _MOST_OBSTACLES:
        found[_MOST_OBSTACLES - 1 :] = [f"There are {len(found) - _MOST_OBSTACLES + 1:,} more."]
    heading = "Mend the network first." if model.analysis.errors else f"{chosen.called(int8)} can't hold this network."
    others = [] if FORMATS[".onnx"].obstacles(model.analysis) else ["Change those layers, or export it as ONNX."]
    return "\n".join([heading, *found, *others])


def _diagram_usage(path: Path) -> str:
    if path.suffix.lower() == ".dot":
        return f"dot -Tpdf -O {shlex.quote(path.name)}"
    return f"Drag it into a document or a slide. In Markdown:\n\n![The network]({quote(path.name)})"


def _group(chosen: Format) -> str:
    return "The design alone" if chosen.graph_alone else "To run elsewhere" if chosen.runner else "The weights alone"


def _icon(name: str) -> str:
    return f"mdi6.{name}"
