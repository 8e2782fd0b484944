"""From a text file's bytes to UTF-8."""

import codecs
import re

from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError, TableError
from layerloom.core.wording import quoted

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_WESTERN = "cp1252"
# What else spreadsheets write, commonest first. A few words often read equally well in several.
_OTHERS = (
    *("cp1250", "cp1251", "gb18030", "cp932", "cp949", "big5", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp874", "mac_roman", "cp850", "koi8_r", "euc_jp"),
)
_JUDGED = 4096
# Western text has no long runs of accents, and no signs such as ³ or ¿ within its words.
_NOT_WESTERN = re.compile(
    rb"[\x80-\xff]{4}|[A-Za-z\xc0-\xff][\x81-\x89\x8d\x8f\x90\x9f\xa1-\xac\xaf\xb3\xb9-\xbf][a-z\xc0-\xff]|[\xc0-\xff]{3}"
)
_FOREIGN_CELL = re.compile(rb"[^\x00-\x1f,;\x80-\xff]{0,30}[\x80-\xff][^\x00-\x1f,;]{0,60}")


def as_utf8(content: bytes, place: str, chosen: str | None) -> tuple[bytes, str, tuple[DataProblem, ...]]:
    """The text without NULs or a byte order mark, the encoding that it was in, and any doubt about that."""
    if not chosen and len(content) > _JUDGED and content.isascii() and b"\0" not in content:
        # All is as it should be, and need not be copied twice.
        return content.removesuffix(b"\x1a"), as_utf8(content[:_JUDGED], place, None)[1], ()
    encoding = chosen or _evident(content)
    guessed = encoding is None
    encoding = encoding or _likeliest(content)
    try:
        text = content.decode(encoding, "replace").removeprefix("\ufeff").replace("\0", "")
    except (LookupError, ValueError):
        raise TableError(
            f"{place}: {quoted(encoding)} is not an encoding. Try utf-8 or cp1252.", None, "encoding"
        ) from None
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", text[:_JUDGED])) > 2 + len(text[:_JUDGED]) // 50:
        raise DataError(f"{place}: it is neither text nor a workbook, so it can't be read as a table.")
    problems = []
    if (lost := text.find("\ufffd")) >= 0:
        line = text.count("\n", 0, lost) + 1
        message = f"Some characters are not valid {encoding}, here first, and are read as “\ufffd”."
        problems.append(DataProblem(f"{place}, row {line}", message, lines=(line,), setting="encoding"))
    elif guessed and (example := _foreign_cells(content)):
        message = (
            f"It isn't UTF-8, and is read as {encoding}, which gives {quoted(example[0].decode(encoding, 'replace'))}. "
            "If that is wrong, set the encoding."
        )
        problems.append(DataProblem(place, message, setting="encoding"))
    return text.removesuffix("\x1a").encode(errors="replace"), encoding, tuple(problems)


def _evident(content: bytes) -> str | None:
    if marked := next((name for mark, name in _MARKS.items() if content.startswith(mark)), None):
        return marked
    even, odd = (content[first:1000:2].count(0) for first in (0, 1))
    if abs(even - odd) > len(content[:1000]) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    if content.isascii():
        return "utf-8"
    # One stray byte doesn't make UTF-8 something else, and no other encoding passes for it by chance.
    text = content.decode(errors="replace")
    faults, foreign = text.count("\ufffd"), len(text) - len(text.encode("ascii", "ignore"))
    return "utf-8" if 4 * faults <= foreign else None


def _foreign_cells(content: bytes) -> list[bytes]:
    first = re.search(rb"[\x80-\xff]", content)
    start = max(0, first.start() - 30) if first else 0
    return list(dict.fromkeys(_FOREIGN_CELL.findall(content[start : start + 200_000])))[:500]


def _likeliest(content: bytes) -> str:
    """Judges only the cells that tell, since a table's numbers would drown them."""
    telling = b" ".join(_foreign_cells(content))
    if not _NOT_WESTERN.search(telling):
        return _WESTERN
    from charset_normalizer import from_bytes

    best = from_bytes(telling, cp_isolation=list(_OTHERS), threshold=0.5).best()
    return next((name for name in _OTHERS if best and name in best.could_be_from_charset), _WESTERN)
