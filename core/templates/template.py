"""What a template is, and which data it takes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.data.schema import Schema
from layerloom.core.graph.graph import Graph
from layerloom.core.templates.ends import Ends
from layerloom.core.training.settings import TrainingSettings


@dataclass(frozen=True)
class Template:
    """With `steps`, about as many as it needs to learn, its batches and epochs follow the size of other data.

    One that `finds_boxes` takes only data with boxes. `on_backbone` draws it on ResNet-18's frozen stages.
    """

    description: str
    draw: Callable[[Ends], Graph]
    sample: str
    training: TrainingSettings
    takes: Literal["anything", "pictures", "windows"] = "pictures"
    needs_targets: bool = True
    steps: int = 0
    finds_boxes: bool = False
    on_backbone: Callable[[Ends], Graph] | None = None
    backbone_training: TrainingSettings | None = None

    def objection(self, schema: Schema) -> str | None:
        """Why it can't be drawn for this data, as the rest of a sentence that starts with its name."""
        if self.finds_boxes and not schema.boxes:
            return "learns from pictures with boxes, but the data has no boxes."
        if schema.boxes and not self.finds_boxes:
            return "can't learn the data's boxes. The templates yolo-tiny and region-proposals can."
        if len(schema.inputs) != 1 and (self.finds_boxes or not self.needs_targets):
            return f"has one input, but the data has {len(schema.inputs)}. Draw a network with an Input for each."
        if self.needs_targets and not schema.targets:
            return "learns from labels, but the data has none. The template autoencoder needs none."
        shape = schema.inputs[0].shape
        has = f"the data's samples are {format_shape(shape) if len(shape) > 1 else f'rows of {shape[0]:,}'}"
        if self.takes == "pictures" and len(shape) != 3:
            return f"takes pictures of channels×height×width, but {has}. The template mlp takes any shape."
        if self.takes == "windows" and not _is_window(shape):
            return f"takes windows of channels×length, but {has}. The template mlp takes any shape."
        return None


def _is_window(shape: Shape) -> bool:
    return len(shape) < 3 or shape[:-2] == (1,)
