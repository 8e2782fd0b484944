"""What the Help menu says."""

from importlib.metadata import version

GUIDE = """\
1. Drag layers from the list on the left onto the canvas, or double-click them.
2. Drag from the dot on one layer's right to the next layer, to wire them.
3. Click a layer to change its settings. Click empty canvas for the data and the training settings.
4. Press Train. Click a layer to watch its weights and outputs change.
5. Save the project, or export its weights.

Scroll to zoom. To pan, drag with the right or middle button, or with Space held.
Drag over empty canvas, or Shift-click, to select several layers.
Delete removes the selected layers and wires. Escape cancels a drag. Every edit can be undone."""


def about() -> tuple[str, str]:
    return (
        f"Layerloom {version('layerloom')}",
        "Draw a neural network, train it, watch it learn and take the result away.\n"
        "Free software under the MIT licence.",
    )
