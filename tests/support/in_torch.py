"""The same graph in PyTorch, written from the layers' settings alone, with nothing of their lowering."""

import numpy as np
import pytest

from layerloom.core.graph.traverse import execution_order

torch = pytest.importorskip("torch", reason="needs PyTorch: pip install '.[peers]'")
functional = torch.nn.functional


def _pooling(layer):
    return layer.window, layer.window if layer.stride == "window" else layer.stride, layer.padding


LAYERS = {
    "dense": lambda layer, w, x: functional.linear(x.flatten(1), w["weight"], w.get("bias")),
    "conv2d": lambda layer, w, x: functional.conv2d(x, w["weight"], w.get("bias"), layer.stride, layer.padding),
    "max-pool2d": lambda layer, w, x: functional.max_pool2d(x, *_pooling(layer)),
    "avg-pool2d": lambda layer, w, x: functional.avg_pool2d(x, *_pooling(layer)),
    "relu": lambda layer, w, x: x.relu(),
    "tanh": lambda layer, w, x: x.tanh(),
    "sigmoid": lambda layer, w, x: x.sigmoid(),
    "softmax": lambda layer, w, x: x.softmax(1),
    "dropout": lambda layer, w, x: functional.dropout(x, layer.rate, training=False),
    "add": lambda layer, w, *xs: sum(xs),
    "concat": lambda layer, w, *xs: torch.cat(xs, 1),
    "flatten": lambda layer, w, x: x.flatten(1),
}


class TorchNetwork:
    def __init__(self, graph, weights, dtype=torch.float64):
        self.graph, self.dtype = graph, dtype
        self.weights = {
            key: {
                name: torch.tensor(np.array(array), dtype=dtype, requires_grad=not graph.node(key).layer.frozen)
                for name, array in arrays.items()
            }
            for key, arrays in weights.items()
        }

    def parameters(self):
        return [tensor for tensors in self.weights.values() for tensor in tensors.values() if tensor.requires_grad]

    def scores(self, inputs):
        """What arrives at each output layer, by id."""
        values, scores = {}, {}
        for node in execution_order(self.graph):
            arriving = [values[wire.source][wire.source_port] for wire in self.graph.wires_into(node.id)]
            if node.layer.kind == "input":
                values[node.id] = (torch.tensor(inputs[node.id], dtype=self.dtype),)
            elif node.layer.kind == "output":
                scores[node.id] = arriving[0]
            else:
                result = LAYERS[node.layer.kind](node.layer, self.weights.get(node.id), *arriving)
                values[node.id] = result if isinstance(result, tuple) else (result,)
        return scores

    def loss(self, inputs, targets):
        total = 0
        for key, scores in self.scores(inputs).items():
            target = torch.tensor(targets[key])
            if self.graph.node(key).layer.loss == "cross-entropy":
                total = total + functional.cross_entropy(scores, target.long())
            else:
                total = total + functional.mse_loss(scores, target.to(self.dtype))
        return total
