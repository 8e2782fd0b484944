"""Well-known data sets that are too large to ship. Nothing is fetched unless `download` is called."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from layerloom.core.data.errors import DataError, DataMissingError
from layerloom.core.data.progress import report_progress
from layerloom.core.data.raw import RawData
from layerloom.core.data.readers import cifar, idx

DOWNLOAD_PREFIX = "download:"

_BYTES_AT_A_TIME = 1 << 16
_SECONDS_OF_PATIENCE = 15


class DownloadError(DataError):
    pass


class NotDownloadedError(DataMissingError):
    pass


@dataclass(frozen=True)
class Download:
    """`files` holds each file's checksum by its name. The `mirrors` are tried in turn."""

    title: str
    description: str
    megabytes: int
    mirrors: tuple[str, ...]
    files: Mapping[str, str]
    classes: tuple[str, ...] = ()


def _idx_files(*checksums: str) -> dict[str, str]:
    names = (f"{split}-{role}-ubyte.gz" for split in ("train", "t10k") for role in ("images-idx3", "labels-idx1"))
    return {name: f"md5:{checksum}" for name, checksum in zip(names, checksums, strict=True)}


# The addresses and checksums are torchvision's. Its CIFAR-10 is pickled, so this is the binary one from the same place.
DOWNLOADS: dict[str, Download] = {
    "mnist": Download(
        "MNIST",
        "70,000 handwritten digits, 28×28, grey.",
        12,
        ("https://ossci-datasets.s3.amazonaws.com/mnist/", "http://yann.lecun.com/exdb/mnist/"),
        _idx_files(
            "f68b3c2dcbeaaa9fbdd348bbdeb94873",
            "d53e105ee54ea40749a09fcbcd1e9432",
            "9fb629c4189551a2d022fa330f9573f3",
            "ec29112dd5afa0611ce80d1b7f02629c",
        ),
        tuple("0123456789"),
    ),
    "fashion-mnist": Download(
        "Fashion-MNIST",
        "70,000 pictures of ten kinds of clothing, 28×28, grey.",
        31,
        ("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",),
        _idx_files(
            "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "25c81989df183df01b3e8a0aad5dffbe",
            "bef4ecab320f06d8554ea6380940ec79",
            "bb300cfdad3c16e7a12a480ee83cd310",
        ),
        ("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    ),
    "cifar-10": Download(
        "CIFAR-10",
        "60,000 photographs of ten kinds of animal and vehicle, 32×32, colour.",
        170,
        ("https://www.cs.toronto.edu/~kriz/",),
        {"cifar-10-binary.tar.gz": "sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"},
        cifar.CLASSES,
    ),
}


def downloads_home() -> Path:
    """Not in the cache, which may be emptied: a class without internet relies on what was fetched beforehand."""
    return platformdirs.user_data_path("layerloom", appauthor=False) / "downloads"


def download_folder(source: str) -> Path:
    return downloads_home() / _name_in(source)


def is_downloaded(source: str) -> bool:
    folder, names = download_folder(source), DOWNLOADS[_name_in(source)].files
    return all(_is_there(folder, name) for name in names)


def download(source: str) -> Path:
    """Fetches the files that are not there yet, and returns their folder. A file appears only once it is checked."""
    folder, wanted = download_folder(source), DOWNLOADS[_name_in(source)]
    fetched = 0
    for name in wanted.files:
        if _is_there(folder, name):
            continue
        fetched += fetch_file(wanted, name, folder, fetched)
        if cifar.is_archive(name):
            cifar.unpack(folder / name, folder)
            (folder / name).unlink(missing_ok=True)
    return folder


def read_download(source: str) -> RawData:
    folder, wanted = download_folder(source), DOWNLOADS[_name_in(source)]
    if not is_downloaded(source):
        raise NotDownloadedError(
            f"{wanted.title} has not been downloaded to this computer. Choose it under the data's downloads, or run: "
            f"layerloom data {DOWNLOAD_PREFIX}{_name_in(source)}",
            source,
        )
    try:
        raw = cifar.read(folder) if cifar.accepts(folder) else idx.read(folder)
    except (DataError, OSError) as error:
        raise DataError(f"{str(error).rstrip('.')}. Delete the folder {folder}, and download it again.") from None
    return replace(raw, place=source, class_names=wanted.classes)


def _name_in(source: str) -> str:
    spelling = source.removeprefix(DOWNLOAD_PREFIX).lower().replace("-", "").replace("_", "")
    if name := next((name for name in DOWNLOADS if name.replace("-", "") == spelling), None):
        return name
    known = ", ".join(DOWNLOAD_PREFIX + name for name in DOWNLOADS)
    raise DataError(f"{source}: there is no such download. There are {known}.")


def _is_there(folder: Path, name: str) -> bool:
    return all((folder / file).is_file() for file in (cifar.BATCHES if cifar.is_archive(name) else [name]))


@dataclass
class _Bar:
    """What pooch takes for a progress bar. It counts kilobytes over all of a download's files."""

    wanted: Download
    before: int
    done: int = 0
    total: int = 0

    def update(self, size: int) -> None:
        self.done += size
        expected = self.wanted.megabytes * 10**6
        if self.done > 2 * expected + _BYTES_AT_A_TIME:
            raise ValueError("far more has come than was expected")
        done = min(self.before + self.done, expected)
        report_progress(f"Downloading {self.wanted.title}", done // 1000, expected // 1000)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def fetch_file(wanted: Download, name: str, folder: Path, before: int = 0) -> int:
    """Returns the file's size. One that is there already, with the right checksum, is not fetched again."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    causes = []
    for mirror in wanted.mirrors:
        bar, host = _Bar(wanted, before), urlsplit(mirror).hostname
        bar.update(0)
        downloader = pooch.HTTPDownloader(bar, _BYTES_AT_A_TIME, timeout=_SECONDS_OF_PATIENCE)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            return (
                Path(pooch.retrieve(mirror + name, wanted.files[name], name, folder, None, downloader)).stat().st_size
            )
        except ValueError:
            causes.append(f"what {host} sent is not the published file (its checksum differs), and was thrown away")
        except OSError as error:
            if not hasattr(error, "response"):
                cause = error.strerror or error
                raise DownloadError(f"{wanted.title} can't be saved in {folder}: {cause}.") from None
            if error.response is not None:
                causes.append(f"{host} answered “{error.response.status_code} {error.response.reason}”")
            else:
                causes.append(f"the connection to {host} broke off" if bar.done else f"{host} can't be reached")
    raise DownloadError(
        f"{wanted.title} can't be downloaded: {'; '.join(causes)}. Check that this computer is online, and try again. "
        f"Or fetch {wanted.mirrors[0]}{name} on another computer, and put it in {folder}."
    )
