from dataclasses import replace

import numpy as np
from PySide6.QtGui import QColor, QImage

from layerloom.core import load_data
from layerloom.core.training.settings import AUGMENTATION_SETTINGS
from layerloom.widgets.data.box_painter import BoxLayer, box_colours, with_boxes
from layerloom.widgets.data.offers import offers_for
from support.box_files import Scene, scenes, voc_object, voc_text, write, write_voc
from support.own_data import PATIENCE, click_cell, drop, pick, texts

ALL = scenes(12)


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def extent(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max(), rows.max()] if mask.any() else None


def outline(image, place):
    """Where the colour of a class is."""
    return extent(np.abs(pixels(image) - QColor(box_colours(2)[place]).getRgb()[:3]).max(2) < 25)


def red_object(image):
    red, green, blue = pixels(image).transpose(2, 0, 1)
    return extent((red > 200) & (green < 40) & (blue < 40))


def test_a_folder_of_boxes_is_shown_counted_and_given_a_detector(user, tmp_path):
    folder = write_voc(tmp_path / "cells", ALL)
    write(folder / "Annotations" / "p4.xml", voc_text(ALL[4], more=voc_object("red", 5, 5, 5, 5)))
    page = drop(user, folder)
    assert "20 in all, of 2 classes" in page.sources.summary.text()
    assert [texts(page.counts, row) for row in (0, 1)] == [["green", "7", "1"], ["red", "11", "1"]]
    assert [page.counts.cell(row, 0).swatch for row in (0, 1)] == box_colours(2)
    assert "yolo-tiny" in page.next_step.label.text()
    grid = page.thumbnails.grid
    both = next(tile for tile in map(grid.tile, range(grid.count)) if tile.subtitle == "p1.png")
    assert both.title == "1 green, 1 red"
    np.testing.assert_allclose(outline(both.image, 1), red_object(both.image), atol=5)
    click_cell(user, page.counts, 0)
    assert grid.count == 8
    assert outline(grid.tile(0).image, 0)
    assert not outline(grid.tile(0).image, 1)
    click_cell(user, page.audit.list, 0)
    assert (grid.count, grid.tile(0).subtitle) == (1, "p4.png")


def test_boxes_move_with_the_augmented_pictures(user, tmp_path):
    # A shift repeats the picture's edge, so an object that touched it would be smeared beyond its box.
    inset = [Scene(each.name, [(name, *(at + 4 for at in box)) for name, *box in each.boxes], (68, 88)) for each in ALL]
    page = drop(user, write_voc(tmp_path / "cells", inset))
    project = user.document.project
    training = project.training.replace(flip="both", shift=0.1, brightness=0.0, contrast=0.0)
    user.document.edit(replace(project, training=training), "augment")
    page.tabs.setCurrentWidget(page.preview)
    user.qtbot.waitUntil(lambda: page.preview.tiles.count > len(ALL), timeout=PATIENCE)
    offered = [name for name, editor in page.preview.form.editors.items() if editor.isVisibleTo(page)]
    assert set(offered) == set(AUGMENTATION_SETTINGS)
    images = [page.preview.tiles.tile(place).image for place in range(16)]
    shown = [image for image in images if outline(image, 1)]
    for image in shown:
        np.testing.assert_allclose(outline(image, 1), red_object(image), atol=6)
    assert len({tuple(outline(image, 1)) for image in shown}) > 12


def test_a_dropped_sheet_offers_its_columns_as_groups(user, tmp_path):
    drop(user, write_voc(tmp_path / "cells", ALL))
    page = drop(user, write(tmp_path / "slides.csv", "file,slide\n" + "".join(f"p{n},s{n // 3}\n" for n in range(12))))
    pick(user, page.choices.editors["group"], "slide")
    data = user.document.dataset
    assert (data.schema.task, len(data.validation)) == ("detection", 3)
    assert len(set(data.train.origins.groups[data.validation.rows])) == 1


def test_the_painter_scales_boxes_and_skips_padding(qapp):
    image = QImage(200, 100, QImage.Format.Format_RGB888)
    image.fill(0)
    corners, classes = np.array([[10, 20, 40, 45], [0, 0, 90, 50]]), np.array([1, -1])
    plain = with_boxes(image, (50, 100), BoxLayer(corners, classes, box_colours(2), width=2))
    assert outline(plain, 1) == [19, 39, 80, 90]
    assert not pixels(image).any()


def test_a_sheet_of_boxes_is_offered_no_choice_that_is_only_for_tables(tmp_path):
    lines = [",".join(map(str, (each.save(tmp_path), *box))) for each in scenes() for box in each.boxes]
    data = load_data(write(tmp_path / "boxes.csv", "\n".join(["file,class,xmin,ymin,xmax,ymax", *lines])))
    offered = offers_for(data.recipe, data, None).keys()
    assert offered >= {"task", "image_size"}
    assert not offered & {"window", "header_row", "separator", "group"}
