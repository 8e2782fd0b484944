"""The JSON, XML and YAML of label files, read so that no text can run code, name a file or multiply itself."""

import json
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from layerloom.core.data.boxes.folder import BoxFolder
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.decoding import Unusable
from layerloom.core.formats.bounded import require_room
from layerloom.core.wording import size_in_words

_BYTES_FOR_A_VALUE, _BYTES_FOR_A_LIST = 32, 80
_LONGEST_YAML = 1_000_000  # enough for the most classes that there may be


def parsed_json(folder: BoxFolder, file: str, text: str | None = None) -> object:
    path, text = folder.path_of(file), folder.needed_text(file) if text is None else text
    lists = text.count("[") + text.count("{")
    require_room(len(text) + _BYTES_FOR_A_VALUE * text.count(",") + _BYTES_FOR_A_LIST * lists, path, error=DataError)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise DataError(
            f"{path}, line {error.lineno}, column {error.colno}: its JSON is damaged: {error.msg}."
        ) from None
    except (ValueError, RecursionError):
        raise DataError(f"{path}: its JSON is nested too deeply, or holds a number that is too long.") from None


def parsed_xml(text: str) -> Element:
    """Raises `Unusable`."""

    def refuse_entity(*_: object) -> None:
        raise Unusable("it declares an XML entity, and Layerloom doesn't expand those")

    builder, parser = TreeBuilder(), expat.ParserCreate("utf-8")
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    parser.specified_attributes = True  # or a long default would be copied into every element
    start = len(text) - len(text.lstrip())
    try:
        parser.Parse(text[start:].encode(), True)
    except expat.ExpatError as error:
        line = error.lineno + text.count("\n", 0, start)
        raise Unusable(f"its XML is damaged at line {line}: {expat.ErrorString(error.code)}") from None
    return builder.close()


def parsed_yaml(folder: BoxFolder, file: str) -> object:
    """An alias shares what it stands for, so the result may hold far more than the file: never walk all of it."""
    import yaml

    path, text = folder.path_of(file), folder.needed_text(file)
    if len(text) > _LONGEST_YAML:
        raise DataError(f"{path}: it is over {size_in_words(_LONGEST_YAML)}, which is the limit for a YAML file.")
    try:
        # This loader builds only text, lists and dictionaries, so a class called “no” or “1.10” keeps its name.
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        place = path + (f", line {mark.line + 1}" if mark else "")
        raise DataError(f"{place}: its YAML is damaged: {getattr(error, 'problem', 'it is unreadable')}.") from None
