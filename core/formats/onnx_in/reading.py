"""An ONNX file as one model in memory, which refers to no other file and calls no function."""

import os
from pathlib import Path

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError

from layerloom.core.formats.bounded import read_whole, require_room
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.onnx_in.extent import require_modest_extent
from layerloom.core.formats.onnx_in.protos import all_tensors, text
from layerloom.core.formats.places import leaves_its_folder

_LARGEST_FILE = 2**31 - 1  # protobuf's own limit
_COPIES = 5  # the parsed model, its arrays, the layers' own, and two to compare them or to save them


def read_model(path: Path) -> onnx.ModelProto:
    content = read_whole(path, _LARGEST_FILE, copies=_COPIES)
    try:
        model: onnx.ModelProto = onnx.ModelProto.FromString(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.graph.output and model.opset_import):
        raise FileError(f"{path}: it is damaged, cut short or not an ONNX model.")
    require_room(_COPIES * require_modest_extent(model, str(path)), str(path))
    _inline_functions(model, path)
    size = len(content)
    for tensor in all_tensors(model.graph):
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            size += _load_external(tensor, path, size)
    return model


def _inline_functions(model: onnx.ModelProto, path: Path) -> None:
    """PyTorch's exporters may leave a module or an operator as a function."""
    if model.functions:
        try:
            model.CopyFrom(onnx.inliner.inline_local_functions(model))
        except (RuntimeError, ValueError, IndexError, onnx.checker.ValidationError):
            raise FileError(f"{path}: it is damaged: its functions don't fit their calls.") from None
        del model.functions[:]


def _load_external(tensor: onnx.TensorProto, path: Path, loaded: int) -> int:
    """A model from a stranger could name any file of the user's, and pass it on inside the project's weights."""
    entries = {text(entry.key): text(entry.value) for entry in tensor.external_data}
    location = entries.get("location", "")
    said = f"{path}: the weights “{text(tensor.name)}” are in “{location}”"
    try:
        folder = Path(os.path.realpath(path.parent))
        source = None if leaves_its_folder(location) else Path(os.path.realpath(folder / location))
        if source is None or not source.is_relative_to(folder):
            raise FileError(f"{said}, which is outside the model's own folder. No file outside it is read.")
        if not source.is_file():
            raise FileError(f"{said}, which is missing. Put it beside the model.")
        offset, size = int(entries.get("offset", 0)), source.stat().st_size
        length = int(entries.get("length", size - offset))
        if min(offset, length) < 0 or offset + length > size:
            raise FileError(f"{said}, which is cut short or belongs to another model.")
        require_room(_COPIES * (loaded + length), str(path))
        with source.open("rb") as file:
            file.seek(offset)
            tensor.raw_data = file.read(length)
    except ValueError:
        raise FileError(f"{path}: it is damaged where it says where the weights “{text(tensor.name)}” are.") from None
    except OSError as error:
        raise FileError(f"{said}, which can't be read: {error.strerror or error}.") from None
    tensor.data_location = onnx.TensorProto.DEFAULT
    del tensor.external_data[:]
    return length
