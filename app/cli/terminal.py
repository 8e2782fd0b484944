"""Names in a stranger's files may hold codes that a terminal would obey."""

_CONTROLS = {code: "\N{REPLACEMENT CHARACTER}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n"}


def printable(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_CONTROLS)
