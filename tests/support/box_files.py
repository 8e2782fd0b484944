"""Small data sets of boxes, written in each format as labelling tools write them."""

import json
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from layerloom.core.data.boxes.geometry import real, to_original
from support.media_files import save_picture

CLASSES = ("green", "red")


@dataclass
class Scene:
    """Each box is a class and x1, y1, x2, y2, and is painted in the colour that its class is named for."""

    name: str
    boxes: list
    size: tuple = (60, 80)

    def pixels(self):
        pixels = np.random.default_rng(list(self.name.encode())).integers(0, 20, (*self.size, 3), np.uint8)
        for name, x1, y1, x2, y2 in self.boxes:
            pixels[y1:y2, x1:x2, int(name == "green")] = 255
        return pixels

    def save(self, folder, suffix=".png"):
        return save_picture(folder / f"{self.name}{suffix}", self.pixels())


def scenes(count=6, size=(60, 80)):
    """A red box in the left half, and in most a green one in the right."""
    random, made = np.random.default_rng(0), []
    for number in range(count):
        boxes = []
        for name, start in (("red", 0), ("green", size[1] // 2))[: 2 if number % 3 else 1]:
            width, height = random.integers(size[1] // 6, size[1] // 3, 2).tolist()
            x, y = start + int(random.integers(size[1] // 2 - width)), int(random.integers(size[0] - height))
            boxes.append((name, x, y, x + width, y + height))
        made.append(Scene(f"p{number}", boxes, size))
    return made


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def voc_object(name, xmin, ymin, xmax, ymax, extra=""):
    corners = f"<xmin>{xmin}</xmin><ymin>{ymin}</ymin><xmax>{xmax}</xmax><ymax>{ymax}</ymax>"
    return f"<object><name>{escape(name)}</name>{extra}<bndbox>{corners}</bndbox></object>\n"


def voc_text(scene, *, size=None, filename=None, more=""):
    height, width = size or scene.size
    objects = "".join(voc_object(name, x1 + 1, y1 + 1, x2, y2) for name, x1, y1, x2, y2 in scene.boxes)
    return (
        f"<annotation>\n<filename>{filename or scene.name + '.png'}</filename>\n"
        f"<size><width>{width}</width><height>{height}</height></size>\n{objects}{more}</annotation>\n"
    )


def yolo_text(scene, classes=CLASSES):
    height, width = scene.size
    return "".join(
        f"{classes.index(name)} {(x1 + x2) / 2 / width:.6f} {(y1 + y2) / 2 / height:.6f} "
        f"{(x2 - x1) / width:.6f} {(y2 - y1) / height:.6f}\n"
        for name, x1, y1, x2, y2 in scene.boxes
    )


def coco_document(some, prefix=""):
    """Its ids have gaps, and its first category is the parent of the others, as Roboflow has it."""
    categories = {"things": 0, "red": 3, "green": 17}
    boxes = [(10 * place + 5, box) for place, scene in enumerate(some) for box in scene.boxes]
    return {
        "categories": [{"id": own, "name": name, "supercategory": "things"} for name, own in categories.items()],
        "images": [
            {
                "id": 10 * place + 5,
                "file_name": f"{prefix}{each.name}.png",
                "height": each.size[0],
                "width": each.size[1],
            }
            for place, each in enumerate(some)
        ],
        "annotations": [
            {"id": number, "image_id": image, "category_id": categories[name], "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for number, (image, (name, x1, y1, x2, y2)) in enumerate(boxes, 1)
        ],
    }


def write_voc(folder, some, pictures="JPEGImages", labels="Annotations"):
    for scene in some:
        scene.save(folder / pictures)
        write(folder / labels / f"{scene.name}.xml", voc_text(scene))
    return folder


def write_yolo(folder, some, pictures="images", labels="labels", classes=CLASSES):
    for scene in some:
        scene.save(folder / pictures)
        write(folder / labels / f"{scene.name}.txt", yolo_text(scene, classes))
    return folder


def write_coco(folder, some, pictures="images", file="annotations.json", prefix=""):
    for scene in some:
        scene.save(folder / pictures)
    write(folder / file, json.dumps(coco_document(some, prefix)))
    return folder


def boxes_read(data):
    """By split, and then by the picture's stem: its boxes, in whole pixels of the original."""
    format, classes = data.schema.inputs[0].media, data.schema.classes

    def own(split, row):
        boxes = real(split.targets["y"][row])
        corners = to_original(boxes[:, 1:], split.origins.sizes[row], format)
        np.testing.assert_allclose(corners, corners.round(), atol=0.01)
        return [(classes[int(box[0])], *each) for box, each in zip(boxes, corners.round().tolist(), strict=True)]

    return {
        name: {Path(split.origins.files[row]).stem: own(split, row) for row in split.rows}
        for name, split in data.splits.items()
    }


def boxes_of(some):
    return {scene.name: scene.boxes for scene in some}


def complaints(data):
    """Without the one that every tiny data set gets."""
    return [f"{each.where}: {each.message}" for each in data.problems if not each.message.startswith("Too few")]


def names(data, *words):
    return any(all(word in text for word in words) for text in complaints(data))
