"""The README and the pages of docs/, taken apart."""

import re
import shlex
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).parents[2]

_FENCE = re.compile(r"^( *)```(\S*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    """`shown` is the text block straight after it, if there is one: what it prints."""

    language: str
    text: str
    shown: str

    @property
    def commands(self):
        """A shell block's commands, each as its words."""
        joined = self.text.replace("\\\n", " ")
        if self.language != "sh":
            joined = joined.replace("\\", "/")
        parts = [part for line in joined.splitlines() for part in re.sub(r"(^|\s)#.*", "", line).split("&&")]
        return [words for part in parts if (words := shlex.split(part))]


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return self.path.relative_to(ROOT).as_posix()

    @cached_property
    def text(self):
        return self.path.read_text(encoding="utf-8")

    @cached_property
    def prose(self):
        return _FENCE.sub("", self.text)

    @cached_property
    def blocks(self):
        found, blocks = list(_FENCE.finditer(self.text)), []
        for fence, following in zip(found, [*found[1:], None], strict=False):
            follows = following and following[2] == "text" and not self.text[fence.end() : following.start()].strip()
            blocks.append(Block(fence[2], textwrap.dedent(fence[3]), following[3] if follows else ""))
        return blocks

    @property
    def code_spans(self):
        return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", self.prose)]

    @property
    def labels(self):
        """What is in bold, but for lead-ins, which are sentences."""
        bold = re.findall(r"\*\*(.+?)\*\*", re.sub(r"`[^`]+`", "", self.prose), re.DOTALL)
        return [" ".join(words.split()) for words in bold if not words.endswith((".", ":", "?"))]

    @property
    def anchors(self):
        """As GitHub makes them."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]

    @property
    def links(self):
        """The file and the anchor of each link or picture within the repository."""
        targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", self.prose))
        parts = [target.partition("#") for target in targets if not target.startswith(("https:", "http:"))]
        return [((self.path.parent / file).resolve() if file else self.path, anchor) for file, _, anchor in parts]

    def rows(self, heading):
        """The cells of the first table under a heading, without its header."""
        table = re.search(r"(^\|.*\n)+", self.prose.split(f"# {heading}\n")[1], re.MULTILINE)[0]
        return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in table.splitlines()[2:]]


README = Page(ROOT / "README.md")
PAGES = [README, *(Page(path) for path in sorted((ROOT / "docs").rglob("*.md")))]


def page(name):
    return Page(ROOT / "docs" / f"{name}.md")
