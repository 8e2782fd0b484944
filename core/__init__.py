"""Layerloom without its window. These names are the public Python API."""

from layerloom.core.data.dataset import Dataset
from layerloom.core.data.errors import DataError, DataMissingError
from layerloom.core.data.loading import SAMPLE, data_from_arrays, load_data
from layerloom.core.errors import DivergedError, GraphError, LayerloomError, SettingError
from layerloom.core.formats.errors import FileError
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.graph import Graph, chain, judge_connection
from layerloom.core.graph.parts import Wire
from layerloom.core.graph.traverse import graph_traverse
from layerloom.core.layers.activations import ReLU, Sigmoid, Softmax, Tanh
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.merges import Add, Concat
from layerloom.core.layers.pooling import AvgPool2d, MaxPool2d
from layerloom.core.layers.regularisation import Dropout
from layerloom.core.layers.shapes import Flatten
from layerloom.core.model import Model, load, train
from layerloom.core.project import Project
from layerloom.core.templates import fit_to_data, from_template, template_names

__all__ = [
    "SAMPLE",
    "Add",
    "AvgPool2d",
    "Concat",
    "Conv2d",
    "DataError",
    "DataMissingError",
    "Dataset",
    "Dense",
    "DivergedError",
    "Dropout",
    "FileError",
    "Flatten",
    "Graph",
    "GraphError",
    "Input",
    "LayerloomError",
    "MaxPool2d",
    "Model",
    "Output",
    "Project",
    "ReLU",
    "SettingError",
    "Sigmoid",
    "Softmax",
    "Tanh",
    "Wire",
    "analyse",
    "chain",
    "data_from_arrays",
    "fit_to_data",
    "from_template",
    "graph_traverse",
    "judge_connection",
    "load",
    "load_data",
    "template_names",
    "train",
]
