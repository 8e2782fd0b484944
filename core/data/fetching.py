"""Fetching a published file, and checking it. This is all of Layerloom's use of the internet."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from layerloom.core.data.errors import DataError
from layerloom.core.data.progress import report_progress

_BYTES_AT_A_TIME = 1 << 16
_SECONDS_OF_PATIENCE = 15


class DownloadError(DataError):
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
