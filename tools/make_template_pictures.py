"""Remakes the pictures on the start page. Run it after adding or changing a template."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from layerloom import core as ll
from layerloom.core.data.loading import load_recipe
from layerloom.core.data.media.formats import SoundFormat
from layerloom.widgets.views.pictures.colours import ColourScale

SIDE = 112
INKS = ("#56b4e9", "#e69f00", "#2fbf95", "#dc8fba", "#a88ff0", "#f0e442")
PAPER = "#14171c"


def shares(values, axis=None):
    low, high = values.min(axis, keepdims=True), values.max(axis, keepdims=True)
    return (values - low) / np.maximum(high - low, 1e-9)


def boxed(sample, boxes):
    """The picture's middle, with its boxes."""
    picture = Image.fromarray(np.uint8(255 * shares(sample)).transpose(1, 2, 0))
    zoom = SIDE / min(picture.size)
    picture = picture.resize([round(side * zoom) for side in picture.size], Image.Resampling.BILINEAR)
    for label, *corners in boxes[boxes[:, 0] >= 0]:
        ImageDraw.Draw(picture).rectangle([zoom * each for each in corners], outline=INKS[int(label)], width=2)
    left, top = ((side - SIDE) // 2 for side in picture.size)
    return picture.crop((left, top, left + SIDE, top + SIDE))


def sample_picture(data, number):
    """One picture, a few signals, or for rows of numbers the two that vary most between the targets."""
    x, rows = next(iter(data.train.inputs.values())), data.train.rows
    sample = x[rows[number * 37 % len(rows)]].astype(float)
    if isinstance(data.schema.inputs[0].media, SoundFormat):
        pixels = ColourScale("sequential", 0, 1).paint(shares(sample[0, ::-1]))
        return Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    if data.schema.boxes:
        return boxed(sample, next(iter(data.train.targets.values()))[rows[number * 37 % len(rows)]])
    if sample.ndim == 3:
        pixels = np.broadcast_to(shares(sample), (3, *sample.shape[1:])).transpose(1, 2, 0)
        return Image.fromarray(np.uint8(255 * pixels)).resize((SIDE, SIDE), Image.Resampling.NEAREST)
    picture = Image.new("RGB", (SIDE, SIDE), PAPER)
    pen = ImageDraw.Draw(picture)
    if sample.ndim == 2:
        signals = shares((sample if len(sample) < sample.shape[1] else sample.T)[:3], 1)
        for place, signal in enumerate(signals):
            heights = (place + 0.9 - 0.8 * signal) * SIDE / len(signals)
            pen.line(list(zip(np.linspace(0, SIDE, len(signal)), heights, strict=True)), INKS[place], 2)
        return picture
    rows = np.random.default_rng(0).permutation(rows)[:300]
    y = next(iter(data.train.targets.values()))[rows].reshape(len(rows), -1)[:, 0]
    inks = y if data.schema.classes else np.int32(y > np.median(y))
    columns = np.argsort([-len(np.unique(column)) for column in x[rows].T], kind="stable")[:2]
    for (across, up), ink in zip(6 + shares(x[rows][:, columns], 0) * (SIDE - 12), inks, strict=True):
        pen.circle((across, SIDE - up), 2, INKS[ink % len(INKS)])
    return picture


def main():
    arrays = {}
    for number, name in enumerate(ll.template_names()):
        project = ll.from_template(name)
        analysis = ll.analyse(project.graph, project.schema)
        arrays[f"{name}/sample"] = np.asarray(sample_picture(load_recipe(project.data), number))
        arrays[f"{name}/families"] = np.array([node.layer.family for node in analysis.network])
        arrays[f"{name}/sizes"] = np.array([analysis.facts[node.id].values[0].size for node in analysis.network])
    np.savez_compressed(Path(__file__).parents[1] / "resources/template_pictures.npz", **arrays)


if __name__ == "__main__":
    main()
