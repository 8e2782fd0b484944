"""Projects from templates, by name."""

import os

from layerloom.core.data.dataset import Dataset
from layerloom.core.data.loading import load_data
from layerloom.core.errors import LayerloomError
from layerloom.core.project import Project
from layerloom.core.templates.anchors import fit_anchors
from layerloom.core.templates.crowds import with_room_for_crowds
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.joining import with_inputs
from layerloom.core.templates.pacing import paced
from layerloom.core.templates.table import TEMPLATES
from layerloom.core.templates.template import Template
from layerloom.core.training.settings import TrainingSettings


def template_names() -> tuple[str, ...]:
    return tuple(TEMPLATES)


def describe_template(name: str) -> str:
    return find_template(name).description


def template_data(name: str) -> Dataset:
    """The template's sample."""
    return load_data(find_template(name).sample)


def from_template(name: str, data: Dataset | str | os.PathLike[str] | None = None) -> Project:
    """A new project on the template's sample, or drawn to suit `data`."""
    template = find_template(name)
    if not isinstance(data, Dataset):
        data = template_data(name) if data is None else load_data(data)
    if objection := template.objection(data.schema):
        place = f"{data.recipe.source}: the" if data.recipe else "The"
        raise LayerloomError(f"{place} template {name} {objection}")
    ends = Ends.of(data.schema)
    graph = fit_anchors(template.draw(ends.measured(data) if template.finds_boxes else ends), data)
    graph = with_room_for_crowds(graph, data)
    if others := data.schema.inputs[1:]:
        graph = with_inputs(graph, others)
    return Project(graph, data=data.recipe, schema=data.schema, training=training_for(template, data))


def training_for(template: Template, data: Dataset) -> TrainingSettings:
    if template.steps and not (data.recipe and data.recipe.source == template.sample):
        return paced(template.training, len(data.train), template.steps)
    return template.training


def find_template(name: str) -> Template:
    if name not in TEMPLATES:
        raise LayerloomError(f"There is no template “{name}”. The templates are {', '.join(TEMPLATES)}.")
    return TEMPLATES[name]
