from pathlib import PurePosixPath, PureWindowsPath

import pytest

from layerloom.core.detection.annotating import distinct_names


@pytest.mark.parametrize(
    ("kind", "files", "names"),
    [
        (PurePosixPath, ["/lab/day 1/a.png", "/lab/day 10/a.png"], ["day 1/a.png", "day 10/a.png"]),
        (PurePosixPath, ["/a.png", "/lab/a.png"], ["a.png", "lab/a.png"]),
        (PureWindowsPath, [r"C:\lab\a.png"], ["a.png"]),
        (PureWindowsPath, [r"C:\a.png", r"\\nas\lab\a.png"], ["C/a.png", "nas lab/a.png"]),
        (PurePosixPath, [], []),
    ],
)
def test_annotated_copies_keep_only_the_folders_that_tell_them_apart(kind, files, names):
    assert [name.as_posix() for name in distinct_names([kind(file) for file in files])] == names
