"""For a detector: its boxes on the sample, before and after suppression, and its objectness."""

from dataclasses import replace

from layerloom.app.window.views.look import Look
from layerloom.app.window.views.resolving import JOINED, layer_of
from layerloom.core.detection.thresholds import thresholds_of
from layerloom.widgets.views.pictures.boxed import ALL_SCALES, Boxed, Showing
from layerloom.widgets.views.scene import Sheet, View


def draw_boxes(look: Look, sheet: Sheet, view: View) -> Sheet:
    picture, chosen = boxed(look, layer_of(sheet), "boxes"), _chosen(look, sheet)
    title = "Proposals" if picture.proposes else "Predicted boxes"
    title += "" if picture.review.truth is None else " and true boxes" if picture.proposes else " and true ones"
    return replace(sheet, picture=picture, title=title, short_title=title.split(" and ")[0], note=chosen)


def draw_candidates(look: Look, sheet: Sheet, view: View) -> Sheet:
    return replace(sheet, picture=boxed(look, layer_of(sheet), "candidates"), note=_chosen(look, sheet))


def draw_objectness(look: Look, sheet: Sheet, view: View) -> Sheet:
    scales = [choice for choice in sheet.choices if choice != JOINED]
    scale = scales.index(sheet.shown.choice) if sheet.shown.choice in scales else ALL_SCALES
    picture = boxed(look, layer_of(sheet), "objectness", scale)
    which = "boxes of this scale" if len(scales) > 1 and scale != ALL_SCALES else "the dashed boxes"
    return replace(sheet, picture=picture, note=f"It should light up inside {which}." * bool(picture.review.truth))


def boxed(look: Look, layer: str, showing: Showing, scale: int = 0) -> Boxed:
    from layerloom.widgets.views.pictures.detections import boxed_picture  # only a detector pays for it

    scene, schema, (objective, found) = look.scene, look.bench.schema, look.found(layer)
    assert schema is not None and scene.split is not None
    thresholds = thresholds_of(scene.graph, objective, scene.tried)
    return boxed_picture(objective, found, thresholds, schema, (scene.split, scene.index), showing, scale)


def _chosen(look: Look, sheet: Sheet) -> str:
    thresholds = thresholds_of(look.scene.graph, look.found(layer_of(sheet))[0], look.scene.tried)
    return f"Confidence {thresholds.confidence:g}, overlap {thresholds.overlap:g}. Results has sliders."
