"""Downloads from the window, against a server on this computer."""

import gzip
import hashlib
import struct
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from layerloom.core.data import downloads
from support.own_data import PATIENCE, settle

SOURCE = "download:mnist"


def idx_file(name):
    shape = (30, 28, 28) if "images" in name else (30,)
    values = np.random.default_rng(len(name)).integers(0, 256, shape) if "images" in name else np.arange(30) % 10
    return gzip.compress(struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape) + np.uint8(values).tobytes())


@pytest.fixture
def server(monkeypatch, tmp_path):
    """`asked` lists the requests. Each is answered only while `open` is set."""
    files = {name: idx_file(name) for name in downloads.DOWNLOADS["mnist"].files}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(self.path)
            served.open.wait(60)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(files[self.path[1:]])

    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.asked, served.open = [], threading.Event()
    served.open.set()
    checksums = {name: f"sha256:{hashlib.sha256(content).hexdigest()}" for name, content in files.items()}
    mirrors = (f"http://127.0.0.1:{served.server_port}/",)
    monkeypatch.setitem(
        downloads.DOWNLOADS, "mnist", replace(downloads.DOWNLOADS["mnist"], mirrors=mirrors, files=checksums)
    )
    monkeypatch.setattr(downloads, "download_folder", lambda source: tmp_path / "downloads")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    yield served
    served.open.set()
    served.shutdown()
    served.server_close()


def test_a_download_happens_only_on_request(user, server, tmp_path):
    graph = user.document.project.graph
    user.window.reveal("data")
    assert server.asked == []
    user.choose(user.window.data.page.sources.samples[SOURCE])
    settle(user)
    assert (user.document.project.data.source, user.document.project.graph) == (SOURCE, graph)
    assert len(user.document.dataset.test) == 30
    user.press("Ctrl+S", tmp_path / "a")
    (tmp_path / "downloads").rename(tmp_path / "gone")
    user.press("Ctrl+O", tmp_path / "a.layerloom", "Later")
    assert (len(server.asked), user.document.dataset) == (4, None)
    user.press("Ctrl+O", tmp_path / "a.layerloom", "Download")
    user.qtbot.waitUntil(lambda: user.document.dataset is not None, timeout=PATIENCE)
    assert len(server.asked) == 8


def test_a_download_is_cancelled(user, server):
    dataset = user.document.dataset
    server.open.clear()
    user.choose(user.window.menus.actions[SOURCE])
    sources = user.window.data.page.sources
    user.qtbot.waitUntil(lambda: server.asked != [] and "Downloading" in sources.loading.label.text(), timeout=PATIENCE)
    workers = [thread for thread in threading.enumerate() if thread.name == "layerloom-background"]
    user.click(sources.cancel_button)
    server.open.set()
    for worker in workers:
        worker.join(60)
    assert user.document.dataset is dataset
    assert (len(server.asked), downloads.is_downloaded(SOURCE)) == (1, False)


def test_being_offline_gets_a_plain_message(user, server):
    server.shutdown()
    server.server_close()
    user.choose(user.window.menus.actions[SOURCE], "OK")
    assert "MNIST" in user.read[-1]
    assert "Error" not in user.read[-1]
    assert not user.document.modified
