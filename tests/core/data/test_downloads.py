"""Downloads, from a server that the tests run on this computer."""

import gzip
import hashlib
import struct
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from layerloom.core import load_data
from layerloom.core.data import fetching
from layerloom.core.data.downloads import DOWNLOADS, download, download_folder, is_downloaded
from layerloom.core.data.errors import DataError, DataMissingError
from layerloom.core.data.fetching import DownloadError
from layerloom.core.data.progress import CancelledError, Watch, watched_by
from support.cifar_files import archive
from support.media_files import noise

PICTURES = noise(10, 28, 28)
IMAGES = gzip.compress(struct.pack(">4I", 0x803, 10, 28, 28) + PICTURES.tobytes())
LABELS = gzip.compress(struct.pack(">2I", 0x801, 10) + bytes(range(10)))
FILES = {name: IMAGES if "images" in name else LABELS for name in DOWNLOADS["mnist"].files}
FILES["cifar-10-binary.tar.gz"] = archive()


class Handler(BaseHTTPRequestHandler):
    """The folder in the address says how to misbehave."""

    def do_GET(self):
        self.server.asked.append(self.path)
        _, manner, name = self.path.split("/")
        if manner == "missing":
            self.send_error(404)
            return
        data = b"<html>Sign in to the school's network</html>" if manner == "portal" else FILES[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if manner == "broken" else data)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Every download points here, so that no test can reach the real addresses."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:

        def serve(*manners):
            mirrors = tuple(f"http://127.0.0.1:{server.server_port}/{manner}/" for manner in manners)
            for key, real in DOWNLOADS.items():
                files = {name: f"md5:{hashlib.md5(FILES[name]).hexdigest()}" for name in real.files}
                monkeypatch.setitem(DOWNLOADS, key, replace(real, mirrors=mirrors, files=files))

        server.asked, server.serve = [], serve
        serve("good")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_it_is_fetched_once_with_progress_and_has_its_class_names(server, capfd):
    with watched_by(watch := Watch()):
        download("download:fashion-mnist")
    assert (watch.doing, watch.total) == ("Downloading Fashion-MNIST", 31_000)
    assert watch.done > 0
    download("download:FashionMNIST")
    data = load_data("download:fashion-mnist", validation=0)
    np.testing.assert_array_equal(data.train.inputs["x"][:, 0], PICTURES)
    assert (data.schema.classes[9], data.recipe.source) == ("Ankle boot", "download:fashion-mnist")
    assert (len(server.asked), capfd.readouterr().err) == (4, "")


def test_cifar_is_unpacked():
    folder = download("download:cifar10")
    assert not list(folder.glob("*.gz"))
    data = load_data("download:cifar-10", validation=0)
    assert (len(data.train), len(data.test), data.schema.classes[0]) == (50, 10, "airplane")


def test_loading_never_downloads(server):
    with pytest.raises(DataMissingError, match="layerloom data download:mnist"):
        load_data("download:mnist")
    assert not server.asked


def test_the_next_mirror_is_tried(server):
    server.serve("missing", "portal", "good")
    download("download:mnist")
    assert is_downloaded("download:mnist")


@pytest.mark.parametrize(
    ("manner", "cause"),
    [("missing", "answered “404 Not Found”"), ("portal", "its checksum differs"), ("broken", "broke off")],
)
def test_a_failure_is_told_plainly_and_leaves_no_file(server, manner, cause):
    server.serve(manner)
    with pytest.raises(DownloadError, match=f"CIFAR-10 can't be downloaded: .*{cause}"):
        download("download:cifar-10")
    assert not list(download_folder("download:cifar-10").iterdir())


def test_offline(server):
    server.shutdown()
    server.socket.close()
    with pytest.raises(DownloadError, match=r"127\.0\.0\.1 can't be reached\. Check that this computer is online"):
        download("download:mnist")


def test_cancelling_keeps_the_whole_files_for_next_time(server, monkeypatch):
    watch, report = Watch(), fetching.report_progress

    def cancel_in_the_third_file(*progress):
        watch.cancelled = len(server.asked) == 3
        report(*progress)

    monkeypatch.setattr(fetching, "report_progress", cancel_in_the_third_file)
    with watched_by(watch), pytest.raises(CancelledError):
        download("download:mnist")
    assert (len(list(download_folder("download:mnist").iterdir())), is_downloaded("download:mnist")) == (2, False)
    download("download:mnist")
    assert len(server.asked) == 5


def test_a_folder_that_cannot_be_written_is_not_blamed_on_the_network():
    folder = download_folder("download:mnist")
    folder.parent.mkdir(parents=True)
    folder.write_text("in the way")
    with pytest.raises(DownloadError, match="MNIST can't be saved in"):
        download("download:mnist")


def test_an_unknown_name_lists_the_known():
    with pytest.raises(DataError, match="There are download:mnist, download:fashion-mnist, download:cifar-10"):
        download("download:imagenet")
