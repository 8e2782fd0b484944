from dataclasses import replace

import pytest

from layerloom.core import Conv2d, Dense, Graph, GraphError, Input, Output, ReLU, SettingError, chain, fit_to_data
from layerloom.core.data.schema import BoxSchema, InputSchema, Schema, TargetSchema
from layerloom.core.drawing.catalogue import catalogue
from layerloom.core.drawing.offers import Adder
from layerloom.core.drawing.pieces import Anchor
from layerloom.core.drawing.placement import placed, with_room
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.fixes import fixes_for
from layerloom.core.graph.receptive_field import receptive_fields
from layerloom.core.layers.detection import Anchors, Yolo
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.layers.proposal_loss import ProposalLoss
from layerloom.core.layers.proposals import GenerateProposals
from layerloom.core.project import Project
from support.detectors import PICTURE, proposal_graph, yolo_graph

_SOURCE = InputSchema("x", (2, *PICTURE))
LABELS = Schema((_SOURCE,), (TargetSchema("y", (3,), ("a", "b", "c")),))


def boxes(classes=2, scale=1.0):
    return Schema((_SOURCE,), (TargetSchema("y", (9, 5), boxes=BoxSchema(tuple("abcdefg"[:classes]), scale)),))


def edited(graph, name, **changes):
    return graph.replace_layer(name, graph.node(name).layer.replace(**changes))


def cut(graph, name, port):
    return graph.disconnect(graph.wires_into(name)[port])


def rewired(graph, name, port, source, source_port=0):
    return cut(graph, name, port).connect(source, name, source_port, port)


YOLO, TWO, PROPOSALS = yolo_graph(), yolo_graph(scales=2), proposal_graph()
BODY = chain(Input(_SOURCE.shape), Conv2d(8, 4, stride=4), ReLU())


@pytest.mark.parametrize(
    ("graph", "schema", "message", "title"),
    [
        (
            edited(YOLO, "fine head", channels=16),
            None,
            "but “fine yolo” needs a multiple of 7 channels (5 + 2 classes for each box), not 16",
            "Set “fine head” to 14 channels",
        ),
        (edited(YOLO, "fine yolo", classes=4), boxes(2), "a multiple of 9", "Set “fine yolo” to 2 classes"),
        (edited(YOLO, "fine yolo", classes=4), boxes(4), "a multiple of 9", "Set “fine head” to 18 channels"),
        (
            edited(YOLO, "fine yolo", classes=4),
            boxes(3),
            "a multiple of 9",
            "Set “fine head” to 16 channels, and “fine yolo” to 3 classes",
        ),
        (
            chain(Input((20, 4, 4)), Yolo(3), Output("mse")),
            None,
            "a multiple of 8",
            "Insert a 1×1 convolution of 16 channels after “input”",
        ),
        (
            edited(YOLO, "fine anchors", sizes=(4, 4)),
            None,
            "7 channels: 7 for each of its",
            "Set “fine head” to 7 channels",
        ),
        (edited(YOLO, "fine yolo", activation="tanh"), None, "needs probabilities", "Give “fine yolo” a sigmoid"),
        (
            edited(edited(TWO, "coarse yolo", classes=1), "coarse head", channels=18),
            None,
            "the same classes at every scale",
            "Set “coarse head” to 21 channels, and “coarse yolo” to 2 classes",
        ),
        (
            rewired(YOLO, "loss", 0, "fine head").remove("fine yolo"),
            boxes(),
            "needs the output of a YOLO layer",
            "Insert a YOLO layer after “fine head”, with the channels that it needs",
        ),
        (YOLO.remove("fine anchors"), None, "Nothing feeds input “anchors”", "Add an Anchors layer for “loss”"),
        (
            rewired(YOLO, "loss", 1, "fine").remove("fine anchors"),
            None,
            "a row of 4",
            "Add an Anchors layer for “loss”",
        ),
        (cut(YOLO, "fine anchors", 0), None, "Nothing feeds “fine anchors”", "Wire “fine yolo” to “fine anchors”"),
        (YOLO.remove("loss", "fine anchors"), boxes(), "no output", "Add a YOLO loss and anchors after “fine yolo”"),
        (YOLO.remove("loss"), boxes(), "no output", "Add a YOLO loss after “fine yolo”"),
        (edited(YOLO, "loss", scales=2), None, "“grid 2” or “anchors 2”", "Give “loss” just 1 scale"),
        (
            TWO.remove("fine head", "fine yolo", "fine anchors", "loss").add(
                YoloLoss(2), "coarse yolo", "coarse anchors"
            ),
            boxes(),
            "“grid 2” or “anchors 2”",
            "Add a YOLO head after “fine”",
        ),
        (PROPOSALS.remove("deltas"), None, "input “deltas”", "Add a 1×1 convolution for the deltas"),
        (
            edited(BODY, "conv1", channels=32).add(GenerateProposals(), "relu1").add(ProposalLoss(), "proposals1"),
            None,
            "“deltas” or “anchors”",
            "Add 1×1 convolutions for the scores and deltas, and add an Anchors layer for “proposals1”",
        ),
        (
            PROPOSALS.remove("loss"),
            boxes(),
            "no output. Add a YOLO loss or a Proposal loss",
            "Add a Proposal loss after “proposals”",
        ),
        (PROPOSALS.remove("anchors"), None, "Nothing feeds input “anchors”", "Add an Anchors layer for “proposals”"),
        (
            edited(PROPOSALS, "anchors", sizes=(4, 4, 9, 9)),
            None,
            "needs 2×6×8: 1 for each of its 2 anchors in each cell",
            "Set “scores” to 2 channels, and set “deltas” to 8 channels",
        ),
        (
            rewired(PROPOSALS, "loss", 0, "proposals", 1),
            None,
            "the first output of",
            "Take the proposals of “proposals”",
        ),
        (
            TWO,
            boxes(5),
            "The data's boxes have 5 classes, but “fine yolo” has 2.",
            "Set “fine yolo” and “coarse yolo” to the data's 5 classes, with the channels for that",
        ),
        (
            PROPOSALS,
            boxes(scale=0.25),
            "drops boxes under 8 pixels of the original, not 2",
            "Set the picture scale to 0.25",
        ),
        (BODY, boxes(), "no output", "Add a YOLO head after “relu1”"),
        (
            BODY.add(Dense(3), "relu1").add(Output(), "dense1"),
            boxes(),
            "The data's targets are boxes, which “output” can't learn",
            "Put a YOLO head in place of what follows “relu1”",
        ),
        *(
            (
                graph,
                LABELS,
                "but the data has classes",
                "Replace the head after “fine” with a dense layer and an Output",
            )
            for graph in (YOLO, TWO, PROPOSALS)
        ),
    ],
)
def test_a_problem_says_what_is_wrong_and_its_first_fix_leaves_none(graph, schema, message, title):
    analysis = analyse(graph, schema)
    (problem,) = analysis.errors or analysis.problems
    assert message in problem.message
    fix = fixes_for(analysis, problem)[0]
    assert fix.title == title
    assert analyse(fix.graph, schema).problems == ()


@pytest.mark.parametrize("graph", [YOLO.remove("loss", "fine anchors"), PROPOSALS.remove("anchors")])
def test_new_anchors_are_drawn_under_the_map_that_they_go_with(graph):
    analysis, before = analyse(graph), placed(Project(graph))
    after = with_room(replace(before, graph=fixes_for(analysis, analysis.errors[0])[0].graph))
    (reader,) = after.graph.wires_out_of("anchors1")
    map_at, anchors_at = (after.positions[wire.source] for wire in (after.graph.wires_into(reader.target)[0], reader))
    assert (anchors_at[0], anchors_at[1] > map_at[1]) == (map_at[0], True)


def test_in_a_wire_the_search_offers_the_losses_last_as_it_does_an_output():
    adder = Adder(Project(BODY), analyse(BODY), catalogue({}), Anchor.on(BODY.wires[:1]))
    assert {offer.title for offer in adder.offers("")[-4:]} == {"Input", "Output", "YOLO loss", "Proposal loss"}


def test_fitting_gives_a_detector_the_datas_size_classes_and_scale():
    schema = replace(boxes(6, 0.5), inputs=(InputSchema("x", (3, 48, 64)),))
    for graph in (TWO, PROPOSALS):
        analysis = analyse(fit_to_data(graph, schema), schema)
        assert analysis.problems == ()
        assert analysis.program().objectives[0].picture == (48, 64)
    assert fit_to_data(YOLO, boxes()) == YOLO


def test_fitting_leaves_what_it_cannot_mend():
    classifier = BODY.add(Dense(3), "relu1").add(Output(), "dense1")
    assert fit_to_data(classifier, boxes()) == classifier
    assert fit_to_data(YOLO, LABELS) == YOLO


def test_proposals_have_their_shapes_and_types_once_all_inputs_are_wired():
    key = PROPOSALS.node("proposals").id
    assert key not in analyse(cut(PROPOSALS, "proposals", 1)).facts
    values = analyse(PROPOSALS).facts[key].values
    assert [(value.shape, value.type) for value in values] == [((144, 5), "float"), ((144,), "float"), ((1,), "count")]


def test_a_count_cannot_feed_a_float_input():
    with pytest.raises(GraphError, match="gives count values, but “dense1” takes float values"):
        PROPOSALS.add(Dense(1), ("proposals", 2))


def test_anchors_follow_an_edit_of_the_input_that_leaves_the_map_as_it_was():
    before = analyse(YOLO)
    larger = edited(edited(YOLO, "in", shape=(2, 48, 64)), "conv", kernel=8, stride=8)
    (objective,) = analyse(larger, previous=before).program().objectives
    assert (objective.picture, objective.grids[0].stride) == ((48, 64), (8, 8))
    (constant,) = [each for each in analyse(larger, previous=before).lowered.operations if not each.inputs]
    assert constant.array[0].tolist() == [1.5, 1.5, 5.5, 5.5]


def test_a_detector_has_receptive_fields():
    assert receptive_fields(analyse(YOLO))[YOLO.node("fine yolo").id] == (4, 4)
    assert PROPOSALS.node("anchors").id not in receptive_fields(analyse(PROPOSALS))


def test_anchors_come_in_pairs():
    with pytest.raises(SettingError, match="pairs of a width and a height, not 3 numbers"):
        Anchors((4, 4, 4))


@pytest.mark.parametrize("shape", [(7,), (3, 4), (1, 1, 1), (8, 2, 7), (2, 3, 4, 5)], ids=str)
@pytest.mark.parametrize("layer", [Yolo(), Anchors(), GenerateProposals(), YoloLoss(2)], ids=lambda layer: layer.kind)
def test_no_shape_makes_a_layer_or_its_fixes_fail(layer, shape):
    graph = Graph().add(Input(shape)).add(layer, *["input"] * len(layer.input_ports), name="tested")
    analysis = analyse(graph.add(Output("mse"), "tested") if layer.output_ports else graph)
    for problem in analysis.errors:
        assert problem.cause == "mismatch"
        assert fixes_for(analysis, problem)
