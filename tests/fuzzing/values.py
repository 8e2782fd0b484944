"""The values that break parsers, and changes to text, trees of JSON, XML and plain bytes that put them in."""

import copy
import json
import re
from xml.etree import ElementTree

WHOLE = [0, 1, -1, 2, 3, 4, 5, 7, -2, 64, 255, 256, 1024, 65535, 65536, 10**6, 1 << 24, 2**31 - 1, 2**31, -(2**31)]
WHOLE += [2**32 - 1, 1 << 40, 2**63 - 1, -(2**63)]
FRACTIONS = [0.5, -0.0, 1e-320, 1e-30, 0.999999, 1e8, 1e30, 1e39, 1e308, -1e308, *map(float, ("nan", "inf", "-inf"))]
WORDS = [
    "",
    " ",
    ".",
    "..",
    "a.b",
    "\0",
    "\n",
    "\x1b[2J",
    "\ud800",
    "é",
    "٣",
    "²",
    "x" * 300,
    "9" * 5000,
    "1,5",
    "1e999",
]
WORDS += ["same", "auto", "all", "off", "train", "val", "sample:xor", "{0}%s", "utf-16", "hex", "idna", "os", "nan"]
WORDS += ["2024-02-30", "0001-01-01", "9999-12-31T23:59:60+99:99", "25:61", "50%", "$1,000", "<5", "1 000,5", '"']
# Pieces of the grammars of XML, YAML and CSV.
_SYNTAX = [
    "&a [x, y]",
    "*a",
    "!!python/object/apply:os.getcwd []",
    "<<: *a",
    "[" * 2000,
    '"\\UFFFFFFFF"',
    "? [a]",
    "---",
]
_SYNTAX += ["&e;", "&#0;", "<![CDATA[", "#", ";", "\t", "\r", "\ufeff", "sep=;\n", "," * 300, "%YAML 1.1\n---\n"]
_TOKEN = re.compile(r"[^\s,;:\[\]<>\"]+")


class Values:
    """`paths` are spellings of a file that lies outside the folder being read."""

    def __init__(self, random, paths):
        self.random, self.paths = random, paths

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def whole(self, old=0):
        return self.pick(old + 1, old - 1, 2 * old, -old, *self.random.sample(WHOLE, 6))

    def fraction(self, old=0.0):
        return self.pick(old + 0.25, -old, 1000 * old, *self.random.sample(FRACTIONS, 5))

    def word(self, known=()):
        return self.random.choice(self.pick(WORDS, WORDS, self.paths, known or WORDS, known or self.paths))

    def reordered(self, items):
        """With one dropped, doubled or moved, or with none left."""
        items, at = list(items), self.random.randrange(len(items))
        return self.pick(
            items[:at] + items[at + 1 :],
            items[:at] + items[at + 1 :],
            items[: at + 1] + copy.deepcopy(items[at:]),
            items[:at] + items[at + 1 :] + [items[at]],
            items[:at],
        )

    def raw(self, content):
        at, length = self.random.randint(0, len(content)), self.pick(1, 1, 2, 4, 8)
        number = (self.whole() % 256**length).to_bytes(length, self.pick("big", "little"))
        middle = self.pick(number, number, number, self.random.randbytes(length), b"", content[at : at + 64])
        return content[:at] if self.chance(0.1) else content[:at] + middle + content[at + length :]

    def text(self, content):
        text = content.decode(errors="replace")
        tokens, kind = list(_TOKEN.finditer(text)), self.random.random()
        if not tokens or kind < 0.05:
            return text.encode(self.pick("utf-16", "utf-16-be", "utf-8-sig", "cp1251"), "replace")
        if kind < 0.3:
            return "".join(self.reordered(text.splitlines(keepends=True))).encode()
        old = self.random.choice(tokens)
        new = self.pick(self.whole(), self.fraction(), self.word([each[0] for each in tokens]), self.pick(*_SYNTAX))
        changed = (
            text.replace(old[0], str(new)[:400]) if kind < 0.4 else f"{text[: old.start()]}{new}{text[old.end() :]}"
        )
        return changed.encode(errors="replace")

    def json(self, content):
        return json.dumps(self.tree(json.loads(content))).encode()

    def tree(self, document):
        """Mostly a value gives way to another of its type, so that the change gets past the check of types."""
        root = [document]
        slots, waiting = [], [root]
        for holder in waiting:
            for key in holder if isinstance(holder, dict) else range(len(holder)):
                slots.append((holder, key))
                waiting += [holder[key]] if isinstance(holder[key], dict | list) else []
        # Each name is as likely as any other, however many wires or boxes have it.
        name = self.random.choice(sorted({key if isinstance(key, str) else "" for _, key in slots}))
        holder, key = self.random.choice(
            [slot for slot in slots if (slot[1] if isinstance(slot[1], str) else "") == name]
        )
        alike = [other[key] for other, own in slots if own == key]
        holder[key] = self._other(holder[key], alike, [other[own] for other, own in slots])
        return root[0]

    def _other(self, old, alike, every):
        if self.chance(0.15):
            nested = json.loads("[" * 400 + "]" * 400)
            others = (None, True, [], {}, [old], [old, old], 10**400, self.random.choice(every))
            return self.pick(*copy.deepcopy(others), nested, self.whole(), self.fraction(), self.word())
        if self.chance(0.2):
            return copy.deepcopy(self.random.choice(alike))
        if isinstance(old, bool):
            return not old
        if isinstance(old, int | float):
            return self.whole(old) if isinstance(old, int) else self.fraction(old)
        if isinstance(old, str) or not old:
            return self.word([each for each in every if isinstance(each, str)])
        return dict(self.reordered(old.items())) if isinstance(old, dict) else self.reordered(old)

    def xml(self, content):
        root = ElementTree.fromstring(content)
        elements = list(root.iter())
        element, start = self.random.choice(elements), ""
        value = str(self.pick(self.whole(), self.fraction(), self.word([each.text or "" for each in elements])))
        if self.chance(0.1):
            outside, value = self.random.choice(self.paths), "@e;"
            declared = self.pick(
                f'<!ENTITY e SYSTEM "{outside}">', '<!ENTITY e "&e;">', '<!ATTLIST box label CDATA "a">'
            )
            start = self.pick(
                f"<!DOCTYPE a [{declared}]>",
                f'<!DOCTYPE a SYSTEM "{outside}">',
                f'<?xml version="1.0" encoding="{self.word()}"?>',
            )
        if self.chance(0.1):
            element.tag = self.random.choice(elements).tag
        elif element.attrib and self.chance(0.8):
            element.set(self.pick(*element.attrib, "rotation", "subset"), value)
        elif len(element):
            element[:] = self.reordered(element)
        else:
            element.text = value
        return (start + ElementTree.tostring(root, "unicode").replace("@e;", "&e;")).encode(errors="replace")
