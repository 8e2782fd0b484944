"""A graph as PyTorch's own modules, trained as fast as we know how: channels-last, with fused Adam."""

import torch
from torch import nn

from layerloom.core.graph.traverse import execution_order


class _Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


class _Dense(nn.Linear):
    def forward(self, x):
        return super().forward(x.flatten(1))


class _LastStep(nn.LSTM):
    def forward(self, x):
        return super().forward(x)[0][:, -1]


class _Attention(nn.MultiheadAttention):
    def forward(self, x):
        return super().forward(x, x, x, need_weights=False)[0]


class _Positions(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(shape))

    def forward(self, x):
        return x + self.weight


def _module(layer, shape, operations):
    axes = f"{max(len(shape) - 1, 1)}d"
    match layer.kind.removesuffix("1d").removesuffix("2d"):
        case "dense":
            return nn.Linear(shape[-1], layer.units) if layer.last_axis else _Dense(operations[-1].x.size, layer.units)
        case "conv" | "conv-transpose" as kind:
            (operation,) = operations
            make = getattr(nn, ("Conv" if kind == "conv" else "ConvTranspose") + axes)
            window = operation.window
            assert window.before == window.after
            return make(
                shape[0],
                layer.channels,
                window.size,
                window.stride,
                window.before,
                groups=operation.groups,
                bias=layer.bias,
            )
        case "max-pool" | "avg-pool" as kind:
            make = getattr(nn, kind[:3].title() + "Pool" + axes)
            return make(layer.window, layer.steps, layer.padding, ceil_mode=getattr(layer, "round_up", False))
        case "batch-norm":
            return getattr(nn, "BatchNorm" + axes)(shape[0])
        case "layer-norm":
            return nn.LayerNorm(shape[-1])
        case "lstm":
            return _LastStep(shape[-1], layer.units, batch_first=True)
        case "self-attention":
            return _Attention(shape[-1], layer.heads, batch_first=True)
        case "position-embedding":
            return _Positions(shape)
        case "dropout":
            return nn.Dropout(layer.rate)
    return _Function(
        {
            "relu": torch.relu_,
            "tanh": torch.tanh,
            "gelu": nn.functional.gelu,
            "add": torch.add,
            "concat": lambda *xs: torch.cat(xs, 1),
            "global-avg-pool": lambda x: x.mean(tuple(range(2, x.ndim))),
            "reshape": lambda x: x.reshape(x.shape[0], *layer.shape),
            "permute": lambda x: x.permute(0, *(axis + 1 for axis in layer.order)),
        }[layer.kind]
    )


class Network(nn.Module):
    def __init__(self, analysis, weights):
        super().__init__()
        graph = analysis.graph
        first, *nodes, _ = execution_order(graph)
        places = {node.id: number for number, node in enumerate([first, *nodes])}
        self.sources = [[places[wire.source] for wire in graph.wires_into(node.id)] for node in nodes]
        self.layers = nn.ModuleList()
        for node in nodes:
            operations = [each for each in analysis.lowered.operations if each.layer == node.id]
            self.layers.append(_module(node.layer, analysis.facts[node.id].inputs[0].shape, operations))
            arrays = {name: torch.tensor(array) for name, array in weights.get(node.id, {}).items()}
            self.layers[-1].load_state_dict(arrays)

    def forward(self, x):
        values = [x]
        for layer, sources in zip(self.layers, self.sources, strict=True):
            values.append(layer(*[values[source] for source in sources]))
        return values[-1]


def _prepare(raw, scale=None, offset=None):
    if scale is None:
        return raw.long()
    x = torch.addcmul(offset, raw.float(), scale)
    return x.contiguous(memory_format=torch.channels_last) if x.ndim == 4 else x


def steps_on(device, case, weights, replayed):
    """As `steps`, with the data on a device, and no TensorFloat-32. A `replayed` step is one CUDA graph."""
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    network = Network(case.analysis, weights).to(device)
    optimiser = torch.optim.Adam(
        network.parameters(), case.project.training.learning_rate, fused=True, capturable=replayed
    )
    (x, scale, offset), (y,) = ([torch.tensor(array, device=device) for array in part] for part in case.arrays())
    y, chosen = y.long(), torch.arange(case.batch, device=device)

    def step(rows):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(torch.addcmul(offset, x[rows].float(), scale)), y[rows]).backward()
        optimiser.step()

    if replayed:
        warming, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        warming.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(warming):
            for _ in range(3):
                step(chosen)
        torch.cuda.current_stream().wait_stream(warming)
        optimiser.zero_grad()
        with torch.cuda.graph(graph):
            step(chosen)
    while True:
        for rows in torch.randperm(len(x), device=device).split(case.batch):
            if replayed:
                chosen.copy_(rows)
                graph.replay()
            else:
                step(rows)
            yield len(rows)


def steps(case, weights, threads, compiled):
    """Takes a step and yields its number of samples, for ever."""
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    network = Network(case.analysis, weights).to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(network.parameters(), case.project.training.learning_rate, fused=True)
    (x, *x_scaling), (y, *y_scaling) = ([torch.tensor(array) for array in part] for part in case.arrays())
    measure = nn.functional.mse_loss if y_scaling else nn.functional.cross_entropy

    def loss(inputs, targets):
        return measure(network(_prepare(inputs, *x_scaling)), _prepare(targets, *y_scaling))

    loss = torch.compile(loss) if compiled else loss
    while True:
        for batch in torch.randperm(len(x)).split(case.batch):
            optimiser.zero_grad()
            loss(x[batch], y[batch]).backward()
            optimiser.step()
            yield len(batch)
