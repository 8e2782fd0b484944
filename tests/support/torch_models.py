"""Small PyTorch models, written as people write them, for the importer. Each comes with the shape of a sample."""

import contextlib
import io
import warnings

import pytest

torch = pytest.importorskip("torch", reason="needs PyTorch: pip install '.[peers]'")
nn, functional = torch.nn, torch.nn.functional


class Net(nn.Module):
    def __init__(self, forward, **parts):
        super().__init__()
        self.run = forward
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.run(self, x)


def _mnist(m, x):
    x = functional.max_pool2d(functional.relu(m.conv1(x)), 2)
    return functional.log_softmax(m.fc(x.view(x.size(0), -1)), dim=1)


def _residual(m, x):
    x = m.stem(x)
    return m.fc(torch.flatten(functional.adaptive_avg_pool2d(functional.relu(x + m.body(x)), 1), 1))


def _excited(m, x):
    x = m.conv(x)
    gate = m.gate(x.mean((2, 3)))
    return m.fc(functional.silu(x * gate[:, :, None, None]).amax((2, 3)))


def _unet(m, x):
    skip = m.down(x)
    low = functional.avg_pool2d(skip, 3, 2, 1, count_include_pad=False)
    return m.last(torch.cat([skip, functional.interpolate(low, scale_factor=2), m.up(low)], 1))


def _shuffled(m, x):
    left, right = m.conv(x).chunk(2, 1)
    x = torch.cat([left, m.right(right)], 1)
    batch, channels, height, width = x.shape
    x = x.view(batch, 2, channels // 2, height, width).transpose(1, 2).reshape(batch, channels, height, width)
    return functional.pixel_shuffle(x[:, :, ::2, 1:], 2)


def _convnext(m, x):
    y = m.fc2(functional.gelu(m.fc1(m.norm(m.conv(x).permute(0, 2, 3, 1))), approximate="tanh"))
    return x + (m.gamma * y).permute(0, 3, 1, 2)


def _vit(m, x):
    x = m.patches(x).flatten(2).transpose(1, 2)
    x = torch.cat([m.token.expand(x.shape[0], -1, -1), x], 1) + m.position
    return m.head(m.block(x)[:, 0])


def _by_hand(m, x):
    mean = x.mean(-1, keepdim=True)
    x = m.gain * (x - mean) / torch.sqrt((x - mean).pow(2).mean(-1, keepdim=True) + 1e-6) + m.shift
    x = 0.5 * x * (1 + torch.erf(x / 2**0.5))
    x = m.fc(x)
    return functional.normalize(x * functional.relu6(x + 3) / 6, dim=-1)


def _both_ends(m, x):
    _, (states, _) = m.rnn(x)
    return m.fc(torch.cat([states[-2], states[-1]], 1))


def _encoder():
    return nn.TransformerEncoderLayer(8, 2, 12, 0.0, "gelu", batch_first=True)


def _numbers(*shape):
    return nn.Parameter(torch.randn(*shape))


MODELS = {
    "mnist": lambda: (Net(_mnist, conv1=nn.Conv2d(1, 3, 3), fc=nn.Linear(27, 4)), (1, 8, 8)),
    "residual": lambda: (
        Net(
            _residual,
            stem=nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1), nn.BatchNorm2d(4), nn.ReLU6(), nn.MaxPool2d(3, 2, 1)),
            body=nn.Sequential(nn.BatchNorm2d(4), nn.Hardswish(), nn.Conv2d(4, 4, 3, padding=1, groups=4)),
            fc=nn.Linear(4, 3),
        ),
        (3, 11, 12),
    ),
    "excited": lambda: (
        Net(
            _excited,
            conv=nn.Sequential(nn.ZeroPad2d(1), nn.Conv2d(2, 4, 3), nn.GroupNorm(2, 4), nn.PReLU(4)),
            gate=nn.Sequential(nn.Linear(4, 4), nn.Hardsigmoid()),
            fc=nn.Linear(4, 1),
        ),
        (2, 5, 6),
    ),
    "unet": lambda: (
        Net(
            _unet,
            down=nn.Conv2d(1, 2, 3, padding="same"),
            up=nn.ConvTranspose2d(2, 3, 3, 2, 1, 1),
            last=nn.Conv2d(7, 2, 1),
        ),
        (1, 6, 8),
    ),
    "shuffled": lambda: (Net(_shuffled, conv=nn.Conv2d(2, 8, 1), right=nn.Conv2d(4, 4, 1)), (2, 6, 4)),
    "convnext": lambda: (
        Net(
            _convnext,
            conv=nn.Conv2d(4, 4, 3, padding=1, groups=4),
            norm=nn.LayerNorm(4),
            fc1=nn.Linear(4, 7),
            fc2=nn.Linear(7, 4),
            gamma=_numbers(4),
        ),
        (4, 5, 6),
    ),
    "encoder": lambda: (Net(lambda m, x: m.block(x), block=_encoder()), (5, 8)),
    "vit": lambda: (
        Net(
            _vit,
            patches=nn.Conv2d(1, 8, 2, 2),
            token=_numbers(1, 1, 8),
            position=_numbers(1, 7, 8),
            block=_encoder(),
            head=nn.Linear(8, 3),
        ),
        (1, 4, 6),
    ),
    "by-hand": lambda: (Net(_by_hand, gain=_numbers(6), shift=_numbers(6), fc=nn.Linear(6, 5)), (4, 6)),
    "tied": lambda: (Net(lambda m, x: m.fc(torch.tanh(m.fc(x))) @ m.fc.weight[:, :3], fc=nn.Linear(5, 5)), (5,)),
    "signal": lambda: (
        nn.Sequential(
            nn.Conv1d(3, 4, 3, dilation=2),
            nn.LeakyReLU(),
            nn.MaxPool1d(2, ceil_mode=True),
            nn.Flatten(),
            nn.Linear(20, 2),
        ),
        (3, 13),
    ),
    "lstm": lambda: (
        Net(lambda m, x: m.fc(m.rnn(x)[0][:, -1]), rnn=nn.LSTM(3, 4, 2, batch_first=True), fc=nn.Linear(4, 2)),
        (5, 3),
    ),
    "gru": lambda: (
        Net(lambda m, x: m.fc(m.rnn(x)[0]), rnn=nn.GRU(3, 4, batch_first=True, bidirectional=True), fc=nn.Linear(8, 2)),
        (5, 3),
    ),
    "rnn": lambda: (Net(lambda m, x: m.rnn(x)[1].squeeze(0), rnn=nn.RNN(3, 4, batch_first=True)), (5, 3)),
    "both-ends": lambda: (
        Net(_both_ends, rnn=nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True), fc=nn.Linear(8, 2)),
        (5, 3),
    ),
}

DRAWN = {
    "mnist": "conv2d relu max-pool2d dense log-softmax",
    "residual": "conv2d relu6 max-pool2d batch-norm hard-swish conv2d add relu global-avg-pool dense",
    "unet": "conv2d avg-pool2d affine upsample conv-transpose2d concat conv2d",
    "convnext": "conv2d layer-norm permute dense gelu dense affine permute add",
    "encoder": "self-attention add layer-norm dense gelu dense add layer-norm",
    "by-hand": "layer-norm gelu dense hard-swish l2-norm",
    "tied": "dense tanh dense dense",
    "signal": "conv1d leaky-relu max-pool1d dense",
    "lstm": "lstm lstm dense",
    "gru": "gru gru concat dense",
    "rnn": "rnn",
    "both-ends": "lstm lstm concat lstm lstm concat dense",
}


def export(name, path, *, batch=None, dynamo=False, opset=17):
    """Writes the model, with any batch size unless one is given. Returns five samples, and PyTorch's outputs."""
    torch.manual_seed(0)
    model, shape = MODELS[name]()
    for key, tensor in model.eval().state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(0.3 if key.endswith("running_var") else -0.7, 0.7)
    options = {"opset_version": max(opset, 18) if dynamo else opset, "dynamo": dynamo, "input_names": ["x"]}
    if batch is None:
        options |= {"dynamic_shapes": ({0: "batch"},)} if dynamo else {"dynamic_axes": {"x": {0: "batch"}}}
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        torch.onnx.export(model, (torch.randn(batch or 2, *shape),), path, **options)
    x = torch.randn(5, *shape)
    return x.numpy(), model(x).detach().numpy()
