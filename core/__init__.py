"""Layerloom without its window. These names are the public Python API."""

import importlib
from typing import TYPE_CHECKING

from layerloom.core.data.dataset import Dataset
from layerloom.core.data.errors import DataError, DataMissingError
from layerloom.core.data.loading import SAMPLE, data_from_arrays, load_data
from layerloom.core.data.recipe import ColumnChoice
from layerloom.core.errors import DivergedError, GraphError, LayerloomError, SettingError
from layerloom.core.formats.errors import FileError
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.fixes import fixes_for
from layerloom.core.graph.graph import Graph, chain, judge_connection
from layerloom.core.graph.parts import Wire
from layerloom.core.graph.traverse import graph_traverse
from layerloom.core.layers.activations import (
    ELU,
    GELU,
    SELU,
    Asinh,
    Identity,
    LeakyReLU,
    ReLU,
    ReLU6,
    ScaledTanh,
    Sigmoid,
    SiLU,
    Softmax,
    Softplus,
    Softsign,
    Tanh,
)
from layerloom.core.layers.arithmetic import Affine, Power, Scale
from layerloom.core.layers.attention import PositionEmbedding, SelfAttention
from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.clipping import Clamp, HardSigmoid, HardSwish
from layerloom.core.layers.convolution import Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.detection import Anchors, Yolo
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.enlarging import AvgUnpool1d, AvgUnpool2d, MaxUnpool, Upsample
from layerloom.core.layers.log_softmax import LogSoftmax
from layerloom.core.layers.merges import Add, Concat, MatrixProduct, Multiply
from layerloom.core.layers.normalisation import BatchNorm, L2Norm, LayerNorm, LocalResponseNorm
from layerloom.core.layers.pooling import (
    AvgPool1d,
    AvgPool2d,
    GlobalAvgPool,
    GlobalMaxPool,
    MaxPool1d,
    MaxPool2d,
    TrainableAvgPool1d,
    TrainableAvgPool2d,
)
from layerloom.core.layers.proposal_loss import ProposalLoss
from layerloom.core.layers.proposals import GenerateProposals
from layerloom.core.layers.recurrent import GRU, LSTM, RNN
from layerloom.core.layers.regularisation import Dropout
from layerloom.core.layers.shapes import Crop, Flatten, Permute, Reshape, Slice, ZeroPad
from layerloom.core.layers.weighted import Weighted
from layerloom.core.model import Model, load
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.values import Value
from layerloom.core.program.window import Window
from layerloom.core.project import Budget, Project
from layerloom.core.settings import Setting
from layerloom.core.templates import fit_anchors, fit_to_data, from_template, propose_template, template_names
from layerloom.core.training.api import train

if TYPE_CHECKING:
    from layerloom.core.detection.detections import Detections
    from layerloom.core.formats.exports import ExportReport
    from layerloom.core.sweeps.api import SweepResult, sweep
    from layerloom.core.transfer.importing import import_model
    from layerloom.core.transfer.pretrained import from_pretrained
    from layerloom.core.transfer.tuning import unfrozen

# These are imported when they are first used, since every start of the program comes through here.
_LATE = {
    "Detections": "detection.detections",
    "ExportReport": "formats.exports",
    "import_model": "transfer.importing",
    "SweepResult": "sweeps.api",
    "sweep": "sweeps.api",
    "from_pretrained": "transfer.pretrained",
    "unfrozen": "transfer.tuning",
}

__all__ = [
    "ELU",
    "GELU",
    "GRU",
    "LSTM",
    "RNN",
    "SAMPLE",
    "SELU",
    "Add",
    "Affine",
    "Anchors",
    "Asinh",
    "AvgPool1d",
    "AvgPool2d",
    "AvgUnpool1d",
    "AvgUnpool2d",
    "BatchNorm",
    "Budget",
    "Builder",
    "Clamp",
    "ColumnChoice",
    "Concat",
    "Conv1d",
    "Conv2d",
    "ConvTranspose1d",
    "ConvTranspose2d",
    "Crop",
    "DataError",
    "DataMissingError",
    "Dataset",
    "Dense",
    "Detections",
    "DivergedError",
    "Dropout",
    "ExportReport",
    "FileError",
    "Flatten",
    "GenerateProposals",
    "GlobalAvgPool",
    "GlobalMaxPool",
    "Graph",
    "GraphError",
    "HardSigmoid",
    "HardSwish",
    "Identity",
    "Input",
    "L2Norm",
    "Layer",
    "LayerNorm",
    "LayerloomError",
    "LeakyReLU",
    "LocalResponseNorm",
    "LogSoftmax",
    "MatrixProduct",
    "MaxPool1d",
    "MaxPool2d",
    "MaxUnpool",
    "MismatchError",
    "Model",
    "Multiply",
    "Output",
    "Permute",
    "Port",
    "PositionEmbedding",
    "Power",
    "Project",
    "ProposalLoss",
    "ReLU",
    "ReLU6",
    "Reshape",
    "Scale",
    "ScaledTanh",
    "SelfAttention",
    "Setting",
    "SettingError",
    "SiLU",
    "Sigmoid",
    "Slice",
    "Softmax",
    "Softplus",
    "Softsign",
    "SweepResult",
    "Tanh",
    "TrainableAvgPool1d",
    "TrainableAvgPool2d",
    "Upsample",
    "Value",
    "Weighted",
    "Window",
    "Wire",
    "Yolo",
    "YoloLoss",
    "ZeroPad",
    "analyse",
    "chain",
    "data_from_arrays",
    "fit_anchors",
    "fit_to_data",
    "fixes_for",
    "from_pretrained",
    "from_template",
    "graph_traverse",
    "import_model",
    "judge_connection",
    "load",
    "load_data",
    "propose_template",
    "sweep",
    "template_names",
    "train",
    "unfrozen",
]


def __getattr__(name: str) -> object:
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LATE[name]}"), name)


def __dir__() -> list[str]:
    return __all__
