import re

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from support.manual import PAGES, page

ON_SOME_SYSTEMS = "Help ▸ Add Layerloom to the"


def routes(holder, above=()):
    for action in holder.actions():
        route = (*above, action.text().replace("&", "").rstrip("…"))
        yield " ▸ ".join(route)
        for menu in [each for each in holder.window().findChildren(QMenu) if each.menuAction() is action]:
            yield from routes(menu, route)


def test_every_route_through_the_menus_leads_to_a_command(user):
    named = {label.rstrip("…") for each in PAGES for label in each.labels if " ▸ " in label}
    assert len(named) > 10
    lacking = named - set(routes(user.window.menuBar()))
    assert {route for route in lacking if not route.startswith(ON_SOME_SYSTEMS)} == set()


def test_every_shortcut_is_a_commands(user):
    text = "\n".join(each.prose for each in PAGES if each != page("command-line"))
    named = set(re.findall(r"\b(?:(?:Ctrl|Shift|Alt)\+)+(?:F\d+|[A-Z0-9]\b|[\[\].])|\bF\d\d?\b", text))
    keys = {key.toString() for action in user.window.findChildren(QAction) for key in action.shortcuts()}
    assert len(named) > 10
    assert {name for name in named if QKeySequence(name).toString() not in keys} == set()
