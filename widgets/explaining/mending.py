"""Putting a changed graph into the document."""

from dataclasses import replace

from layerloom.core.drawing.placement import placed, with_room
from layerloom.core.graph.fixes import Fix
from layerloom.widgets.editable import Editable


def apply_fix(document: Editable, fix: Fix) -> list[str]:
    """One undo step. Returns the ids of the added layers that should now be selected."""
    before = placed(document.project)
    added = [node.id for node in fix.graph.nodes if node.id not in before.graph]
    document.edit(with_room(replace(before, graph=fix.graph)), fix.title[0].lower() + fix.title[1:])
    # Someone who is typing a network goes on from its loose end, not from a patch in the middle.
    wiring = fix.graph.wiring
    return [] if any(wiring.nodes[key].outputs and not wiring.out_of[key] for key in document.selection) else added
