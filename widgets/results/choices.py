"""Filling the page's choosers with what a network and its data have to offer."""

from collections.abc import Sequence

from layerloom.core.arrays import format_shape
from layerloom.core.data.dataset import Dataset
from layerloom.core.results.network import Network, Question
from layerloom.core.results.projection import telling_layer
from layerloom.widgets.results.page import ResultsPage

SPLIT_TITLES = {"validation": "Validation", "test": "Test", "train": "Training"}


def offer_choices(page: ResultsPage, network: Network, data: Dataset | None, selection: Sequence[str]) -> Question:
    """Returns the output that is chosen."""
    analysis, splits = network.analysis, data.splits if data else {}
    sizes = {name: len(splits[name]) for name in SPLIT_TITLES if name in splits}
    page.split.offer((f"{SPLIT_TITLES[name]} samples ({size:,})", name) for name, size in sizes.items())
    page.split.setVisible(bool(splits))
    page.output.offer((question.name, question.objective.layer) for question in network.questions)
    page.output.setVisible(len(network.questions) > 1)
    page.layer.offer([("Look inside a layer…", None), *((f"Inside {node.name}", node.id) for node in analysis.network)])
    page.layer.choose(next(iter(selection), None))
    outputs = [
        (f"Outputs of {node.name} ({format_shape(analysis.facts[node.id].shapes[0])})", node.id)
        for node in analysis.network
    ]
    page.projection.layer.offer(outputs, telling_layer(analysis))
    question = network.questions[page.output.currentIndex()]
    page.show_question(question)
    if not question.boxes:
        page.evidence.offer(network, question)
    return question
