"""Trains yolo-tiny on the generated shapes, and draws its boxes on four test pictures for docs/detection.md."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from layerloom.core import load_data, train
from layerloom.core.detection.annotating import annotated
from layerloom.core.templates import from_template

ZOOM, GAP = 3, 6

data = load_data("sample:shapes")
model = train(from_template("yolo-tiny", data), data)
assert data.test is not None
rows = data.test.rows[data.test.targets["y"][data.test.rows, 3, 0] >= 0][:4]
pictures = data.test.inputs["x"][rows]
found = model.detect(pictures)
height, width = (ZOOM * side + GAP for side in pictures.shape[2:])
sheet = Image.new("RGB", (2 * width - GAP, 2 * height - GAP), "white")
for place, (picture, pixels) in enumerate(zip(found, pictures, strict=True)):
    large = replace(picture, boxes=picture.boxes * ZOOM, pixels=np.kron(pixels, np.ones((1, ZOOM, ZOOM), np.uint8)))
    sheet.paste(annotated(large, found), (place % 2 * width, place // 2 * height))
sheet.save(Path(__file__).parents[1] / "docs" / "images" / "detection.png", optimize=True)
print(f"Test mAP@0.5: {model.evaluate(data).map50:.3f}")
