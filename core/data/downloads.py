"""Well-known data sets that are too large to ship. Nothing is fetched unless `download` is called."""

from dataclasses import replace
from pathlib import Path

from layerloom.core.data.errors import DataError, DataMissingError
from layerloom.core.data.fetching import Download, fetch_file
from layerloom.core.data.raw import RawData
from layerloom.core.data.readers import cifar, idx
from layerloom.core.user_folders import user_data_folder

DOWNLOAD_PREFIX = "download:"


class NotDownloadedError(DataMissingError):
    pass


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
    return user_data_folder() / "downloads"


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
