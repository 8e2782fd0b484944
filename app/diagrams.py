"""The network as a diagram, for the window and the command line alike."""

from pathlib import Path

from layerloom.core.errors import LayerloomError
from layerloom.core.formats import dot
from layerloom.core.model import Model

DIAGRAM_KINDS = {".svg": "SVG drawing", ".png": "PNG picture", dot.SUFFIX: "Graphviz graph"}


def export_diagram(path: Path, model: Model) -> None:
    if not model.project.graph.nodes:
        raise LayerloomError(f"{path} was not written, since the project has no layers to draw.")
    if path.suffix.lower() == dot.SUFFIX:
        model.export(path)
        return
    try:
        from layerloom.widgets.diagram_files import save_diagram
    except ImportError as error:
        raise LayerloomError(
            f"{path}: drawing it needs Qt, which can't be loaded: {error}. A .dot file doesn't."
        ) from None
    save_diagram(path, model.project)
