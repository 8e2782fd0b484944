"""ResNet-18 in plain PyTorch, its published weights, and a stand-in for the hub that has them."""

import functools
import hashlib
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import platformdirs
import pytest
from PIL import Image
from safetensors.numpy import save

from layerloom.core import Model, Project
from layerloom.core.data.fetching import DownloadError
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.networks.residual import resnet18
from layerloom.core.transfer import fetching
from layerloom.core.weights import named_weights

MEANS, DEVIATIONS = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32).reshape(2, 3, 1, 1)


def published_weights():
    """Fetched once, into the cache that outlives the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fetching, "downloads_home", lambda: platformdirs.user_cache_path("layerloom") / "test-downloads")
        try:
            return fetching.fetch_weights()
        except DownloadError as error:
            if "checksum" in str(error):
                raise
            pytest.skip(f"needs huggingface.co, once: {error}")


@functools.cache
def made_up_weights():
    """A safetensors file with the published one's names and shapes."""
    model = Model(Project(resnet18(Ends((3, 32, 32), (1000,), classes=True, eight_bit=True))))
    arrays = {name: array.astype(np.float16) for name, array in named_weights(model.analysis, {}, 1).items()}
    return save(arrays | {"bn1.num_batches_tracked": np.array(5)})


def torch_resnet18(arrays, x, *, head=True):
    """`x` is scaled already."""
    import torch
    from torch.nn import functional

    own = {name: torch.tensor(np.float32(array)) for name, array in arrays.items()}

    def unit(x, conv, norm, stride):
        x = functional.conv2d(x, own[f"{conv}.weight"], None, stride, own[f"{conv}.weight"].shape[-1] // 2)
        return functional.batch_norm(
            x, *(own[f"{norm}.{name}"] for name in ("running_mean", "running_var", "weight", "bias"))
        )

    x = functional.max_pool2d(unit(torch.tensor(np.float32(x)), "conv1", "bn1", 2).relu(), 3, 2, 1)
    for name in (f"layer{stage}.{block}" for stage in (1, 2, 3, 4) for block in (0, 1)):
        stride = 2 if f"{name}.downsample.0.weight" in own else 1
        change = unit(unit(x, f"{name}.conv1", f"{name}.bn1", stride).relu(), f"{name}.conv2", f"{name}.bn2", 1)
        x = (change + (unit(x, f"{name}.downsample.0", f"{name}.downsample.1", 2) if stride > 1 else x)).relu()
    x = x.mean((2, 3))
    return (functional.linear(x, own["fc.weight"], own["fc.bias"]) if head else x).numpy()


def striped_folder(folder, each=6, shape=(20, 30, 3), dtype=np.uint8, white=255):
    """Two classes of pictures."""
    random = np.random.default_rng(0)
    for axis, kind in enumerate(("across", "down")):
        (folder / kind).mkdir(parents=True)
        for number in range(each):
            stripes = np.indices(shape)[axis] // 4 % 2
            Image.fromarray(((0.7 * stripes + 0.3 * random.random(shape)) * white).astype(dtype)).save(
                folder / kind / f"{number}.png"
            )
    return folder


class _Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()
        try:
            self.wfile.write(self.server.content[:1_000_000])
            self.server.may_finish.wait(60)
            self.wfile.write(self.server.content[1_000_000:])
        except ConnectionError:
            pass  # cancelled

    def log_message(self, *_):
        pass


@contextmanager
def local_hub(monkeypatch):
    """Serves `content`, on this computer, and stalls part of the way while `may_finish` is clear."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as server:
        server.asked, server.content, server.may_finish = [], made_up_weights(), threading.Event()
        server.may_finish.set()
        files = {"model.safetensors": f"sha256:{hashlib.sha256(server.content).hexdigest()}"}
        monkeypatch.setattr(fetching, "RESNET18", replace(fetching.RESNET18, files=files))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.may_finish.set()
            server.shutdown()
            thread.join()
