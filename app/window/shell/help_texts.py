"""What the Help menu says."""

from importlib.metadata import version

GUIDE = """\
1. Click the canvas, type a layer such as “conv 16 3”, and press Enter. Or drag one from the list on the left.
2. Drag from a dot to another layer to wire them. Drop a layer on a wire to insert it.
3. Click a layer to change its settings, or empty canvas for the training settings.
4. Drop a folder of pictures or a spreadsheet on the window to use your own data.
5. Press Train, and click a layer to watch it learn. Results shows how well it does.

Scroll to zoom, and drag with the right button to pan. Right-click for more.
Escape cancels, every edit can be undone, and Ctrl+K finds any command."""


def about() -> tuple[str, str]:
    return (
        f"Layerloom {version('layerloom')}",
        "Draw a neural network, train it, watch it learn and take the result away.\n"
        "Free software under the MIT licence.",
    )
