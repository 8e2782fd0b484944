"""The drawing inside an ONNX file that Layerloom wrote, and the proof that the file has not been edited since."""

import hashlib
import json

import onnx

from layerloom.core.formats.project.graph_json import drawing_document
from layerloom.core.project import Project

DRAWING, PREPROCESSING, CLASSES, _DIGEST = "drawing", "preprocessing", "classes", "digest"


def seal(model: onnx.ModelProto, project: Project, place: str) -> None:
    """The last thing to do to an export, once it has its graph and the rest of its metadata."""
    model.metadata_props.add(key=DRAWING, value=json.dumps(drawing_document(project, place)))
    model.metadata_props.add(key=_DIGEST, value=_digest(model))


def is_sealed(model: onnx.ModelProto) -> bool:
    entries = metadata_of(model)
    return DRAWING in entries and entries.get(_DIGEST) == _digest(model)


def metadata_of(model: onnx.ModelProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in model.metadata_props if isinstance(entry.value, str)}


def _digest(model: onnx.ModelProto) -> str:
    graph, entries = model.graph, metadata_of(model)
    digest = hashlib.sha256(json.dumps([entries.get(key) for key in (DRAWING, PREPROCESSING, CLASSES)]).encode())
    # The opset counts, since the same node can mean something else in another.
    around = (*graph.input, *graph.output, *model.opset_import, *model.functions)
    for part in (*graph.node, *graph.initializer, *graph.sparse_initializer, *around):
        digest.update(part.SerializeToString(deterministic=True))
    return digest.hexdigest()
