"""Runs the real `layerloom` command, and keeps writing what its window shows to a JSON file. It changes nothing.

Usage: python -m support.window_reporter STATE_FILE
"""

import json
import sys
import zlib
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLineEdit

from layerloom.app.cli import main
from layerloom.app.window import application
from layerloom.widgets.exporting.dialog import ExportDialog
from layerloom.widgets.views.pictures.kinds import Mosaic
from support.editor import Hand


def on_screen(widget, point=None):
    return widget.mapToGlobal(widget.rect().center() if point is None else point).toTuple()


def fingerprint(panel):
    """Of what the panel paints, if that is an image."""
    if not isinstance(panel.picture, Mosaic):
        return None
    image = panel.view.grab().toImage()
    return zlib.crc32(image.constBits())


def export_state(dialog):
    if isinstance(dialog, ExportDialog):
        return {"suffix": dialog.choice.suffix, "ready": dialog.export_button.isEnabled() and not dialog.is_working}
    return None


def describe(window):
    hand, tree, views = Hand(window.canvas), window.layer_palette.tree, window.views.views
    nodes, dialog, focus = (
        window.document.project.graph.nodes,
        QApplication.activeModalWidget(),
        QApplication.focusWidget(),
    )
    actions = {action.iconText(): window.toolbar.widgetForAction(action) for action in window.toolbar.actions()}
    places = {"body": hand.body, "input": hand.input, "output": hand.output}
    _, losses = window.training.curves.panel.loss.training.getData()
    return {
        "window": int((dialog or window).winId()) if (dialog or window).isVisible() else None,
        "active": (dialog or window).isActiveWindow(),
        "dialog": dialog.windowTitle() if dialog else None,
        "export": export_state(dialog),
        "typed": focus.text() if isinstance(focus, QLineEdit) else None,
        "buttons": {name: on_screen(button) for name, button in actions.items() if name and button.isEnabled()},
        "search": on_screen(window.layer_palette.search),
        "palette": {
            kind: on_screen(tree.viewport(), tree.visualItemRect(item).center())
            for kind, item in window.layer_palette.items.items()
            if not item.isHidden()
        },
        "canvas": on_screen(hand.viewport, hand.viewport.rect().topLeft()),
        "layers": {
            node.name: {part: on_screen(hand.viewport, place(node.name)) for part, place in places.items()}
            for node in nodes
        },
        "wires": sorted([source, target] for source, target, _ in hand.wires()),
        "selected": sorted(hand.selected()),
        "fields": {
            field.objectName(): on_screen(field)
            for field in window.inspector.findChildren(QLineEdit)
            if field.isVisible()
        },
        "errors": [problem.message for problem in window.document.analysis.errors],
        "running": window.training.is_running,
        "losses": [] if losses is None else losses.tolist(),
        "weights": fingerprint(views.weights),
        "outputs": fingerprint(views.outputs),
        "news": window.status.news.text(),
    }


def report_to(path):
    class ReportedWindow(application.MainWindow):
        def __init__(self):
            super().__init__()
            self.reports = 0
            timer = QTimer(self, interval=50)
            timer.timeout.connect(self.report)
            timer.start()

        def report(self):
            if self.isVisible():
                self.reports += 1
                path.with_suffix(".new").write_text(json.dumps(describe(self) | {"report": self.reports}))
                path.with_suffix(".new").replace(path)

    application.MainWindow = ReportedWindow


if __name__ == "__main__":
    report_to(Path(sys.argv.pop()))
    main()
