import json
from dataclasses import replace
from pathlib import Path

import pytest

from layerloom.core.drawing import blocks, edits
from layerloom.core.drawing.pieces import Anchor, attach, cut_out
from layerloom.core.drawing.shelf import Shelf
from layerloom.core.errors import GraphError
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project.piece_json import decode_piece, encode_piece
from layerloom.core.formats.project.project_json import decode_project, encode_project
from layerloom.core.graph.analysis import analyse
from layerloom.core.project import Note
from layerloom.core.templates import from_template
from support.drawings import architecture, overlaps, typed, wired


def ids(project, *names):
    return [project.graph.node(name).id for name in names]


def last_shape(project):
    analysis = analyse(project.graph)
    return analysis.facts[analysis.order[-1].id].shapes[0]


@pytest.mark.parametrize(
    ("arriving", "block", "shape"),
    [
        ("5x9x9", "residual", (5, 9, 9)),
        ("5x9x9", "residual 8 2", (8, 5, 5)),
        ("3x20", "residual 6", (6, 20)),
        ("7", "residual", (7,)),
        ("5x9x9", "separable 12 2", (12, 5, 5)),
        ("3x20", "separable", (3, 20)),
        ("1x9x9", "inception", (4, 9, 9)),
        ("3x20", "inception 10", (10, 20)),
        ("11x6", "transformer", (11, 6)),
        ("7x2x3", "transformer", (6, 7)),
    ],
)
def test_the_blocks_that_ship_fit_what_arrives(arriving, block, shape):
    project = typed(f"input {arriving}, {block}")
    assert last_shape(project) == shape
    assert len(project.blocks) == 1 and not overlaps(project)


def test_a_block_that_cannot_fit_says_why():
    with pytest.raises(GraphError, match="takes pictures or signals, not 7 values"):
        typed("input 7, inception")


def test_residual_blocks_make_the_published_resnet18():
    template = from_template("resnet18")
    shape = "x".join(map(str, template.graph.nodes[0].layer.shape))
    stages = "residual x2, residual 128 2, residual, residual 256 2, residual, residual 512 2, residual"
    project = typed(f"input {shape}, conv 64 7 2 3 no bias, bn, relu, maxpool 3 2 1, {stages}, gap, dense 10, output")
    assert architecture(project.graph) == architecture(template.graph)
    assert not overlaps(project)


def test_a_repeated_block_has_weights_for_each_copy_and_its_number_can_change():
    once = typed("input 4x8x8, residual, gap, dense 3, output")
    each = analyse(once.graph).parameters - 15
    thrice = blocks.repeat(once, once.blocks[0], 3)
    assert (analyse(thrice.graph).parameters, analyse(thrice.graph).problems) == (3 * each + 15, ())
    assert architecture(thrice.graph) == architecture(
        typed("input 4x8x8, resid, resid, resid, gap, dense 3, output").graph
    )
    twice = blocks.repeat(thrice, thrice.blocks[0], 2)
    assert twice.blocks[0].copies == thrice.blocks[0].copies[:2]
    assert wired(blocks.repeat(twice, twice.blocks[0], 1)) == wired(once)


@pytest.mark.parametrize(
    ("arriving", "block", "later"),
    [
        ("4x16x16", "residual 8 2", "residual"),
        ("4x16", "residual 8", "residual"),
        ("4", "residual 8", "residual"),
        ("5x16x16", "separable 12 2", "separable"),
        ("6x2x3", "transformer", "transformer"),
        ("3x8x8", "inception 8", "inception"),
    ],
)
def test_only_the_first_copy_of_a_block_changes_the_shape(arriving, block, later):
    repeated = typed(f"input {arriving}, {block} x3, output mse")
    singly = typed(f"input {arriving}, {block}, {later}, {later}, output mse")
    assert architecture(repeated.graph) == architecture(singly.graph)
    assert analyse(repeated.graph).errors == () and not overlaps(repeated)
    once = blocks.repeat(repeated, repeated.blocks[0], 1)
    assert architecture(once.graph) == architecture(typed(f"input {arriving}, {block}, output mse").graph)


def test_every_copy_of_a_plain_chain_keeps_its_stride():
    project = typed("input 1x32x32, conv 4 3 2 1, relu")
    project = blocks.group(project, ids(project, "conv1", "relu1"), "down")
    assert last_shape(blocks.repeat(project, project.blocks[0], 3)) == (4, 4, 4)


def test_only_a_block_with_one_way_in_and_out_repeats():
    project = typed("input, relu, slice")
    project = blocks.group(project, ids(project, "relu1", "slice1"), "halves")
    with pytest.raises(GraphError, match="“halves” has 1 in and 2 out"):
        blocks.repeat(project, project.blocks[0], 2)
    with pytest.raises(GraphError, match="from 1 to 100 times"):
        blocks.repeat(project, project.blocks[0], 0)


def test_in_a_drawing_made_by_hand_the_neighbours_give_way_to_a_block_and_close_in_again():
    project = typed("input, relu, residual 8, tanh, sigmoid, elu, gelu")
    project = edits.move(project, ids(project, "input"), (), -7, 3)
    opened = blocks.set_collapsed(project, project.blocks, collapsed=False)
    closed = blocks.set_collapsed(opened, opened.blocks, collapsed=True)
    assert overlaps(opened) == overlaps(closed) == []
    (start,), (onward,) = ids(project, "input"), ids(project, "tanh1")
    assert opened.positions[start] == project.positions[start]
    assert closed.positions[onward][0] < opened.positions[onward][0]


def test_deleting_heals_through_several_layers_and_whole_blocks():
    project = typed("input, relu, residual 8, tanh, sigmoid")
    after = edits.delete(project, [*project.blocks[0].layers, *ids(project, "tanh1")])
    assert (wired(after), after.blocks) == ({("input", "relu1", 0), ("relu1", "sigmoid1", 0)}, ())


def test_a_wire_of_another_type_is_not_healed():
    project = typed("input, maxpool places, max unpool")
    project = replace(project, graph=project.graph.connect("pool1", project.graph.nodes[-1].id, 1, 1))
    assert len(edits.delete(project, ids(project, "pool1")).graph.wires) == 1


def test_blocks_and_notes_are_saved():
    project = replace(typed("input, residual x2"), notes=(Note("<b>Try</b>\nthis", (3.0, -4.0)),))
    content = encode_project(project, Path(), "it")
    assert decode_project(content, Path(), "it") == project
    document = json.loads(content)
    document["canvas"]["blocks"] *= 2
    with pytest.raises(FileError, match="a layer is listed twice"):
        decode_project(json.dumps(document).encode(), Path(), "it")


def test_a_copy_has_new_ids_and_names_and_the_same_wiring():
    project = typed("input, residual 4")
    piece = decode_piece(encode_piece(cut_out(project, project.blocks[0].layers), "it"), "it")
    after, layers = attach(project, piece, Anchor((ids(project, "input")[0], 0)))
    assert set(layers).isdisjoint(project.positions)
    assert [block.name for block in after.blocks] == ["residual1", "residual2"]
    assert {
        (a.replace("residual1", "residual2"), b.replace("residual1", "residual2"), n) for a, b, n in wired(project)
    } < wired(after)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(format=2), "newer Layerloom"),
        (lambda d: d.update(inlets=[["nobody", 0]]), "has no free input"),
        (lambda d: d["inlets"][0].__setitem__(1, 5), "has no free input 5"),
        (lambda d: d["graph"]["wires"].append({**d["graph"]["wires"][0], "target": "gone"}), "its graph is damaged"),
        (lambda d: d["graph"]["layers"][0]["settings"].update(channels=-1), "Channels must be"),
    ],
)
def test_a_damaged_piece_is_refused(damage, message):
    project = typed("conv, relu")
    document = json.loads(encode_piece(cut_out(project, project.positions), "it"))
    damage(document)
    with pytest.raises(FileError, match=f"^The clipboard.*{message}"):
        decode_piece(json.dumps(document).encode(), "The clipboard")


def test_saved_blocks_last_and_a_damaged_one_is_named():
    project, shelf = typed("input, separable"), Shelf()
    for name in ("../a b", "../A b"):
        renamed = blocks.rename_block(project, project.blocks[0], name)
        shelf.save(blocks.as_piece(renamed, renamed.blocks[0]))
    (shelf.folder / "torn.json").write_text("{")
    again = Shelf()
    assert set(again.pieces) == {"../a b", "../A b"}
    assert len(again.problems) == 1 and "torn.json" in again.problems[0]
    again.remove("../a b")
    assert list(Shelf().pieces) == ["../A b"]
