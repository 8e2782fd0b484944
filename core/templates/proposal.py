"""Which template suits a data set, and whether a network does."""

from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.schema import Schema
from layerloom.core.graph.analysis import Analysis
from layerloom.core.templates.table import TEMPLATES


def propose_template(schema: Schema) -> str | None:
    """None for unlabelled data with several inputs, which no template takes."""
    name = _by_kind(schema)
    return None if TEMPLATES[name].objection(schema) else name


def templates_for(schema: Schema) -> list[str]:
    """All that take the data, the proposed one first."""
    proposed = propose_template(schema)
    names = [name for name, template in TEMPLATES.items() if not template.objection(schema)]
    return sorted(names, key=lambda name: name != proposed)


def suits(analysis: Analysis, schema: Schema) -> bool:
    """Whether a network, analysed with this schema, can train and takes all of the data's inputs."""
    return not analysis.errors and len(analysis.inputs) >= len(schema.inputs)


def _by_kind(schema: Schema) -> str:
    source = schema.inputs[0]
    if not schema.targets:
        return "autoencoder"
    if schema.boxes:
        return "yolo-tiny"
    target = schema.targets[0].shape
    if len(source.shape) == len(target) == 3 and source.shape[1:] == target[1:]:
        return "unet"
    if isinstance(source.media, SoundFormat):
        return "keyword-spotting"
    match len(source.shape):
        case 1:
            return "table-classes" if schema.classes else "table-regression"
        case 2:
            return "sensor-conv1d"
        case 3:
            return "pictures"
    return "mlp"
