"""Reads the manual's pages."""
import re
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent.parent
FENCE = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\S*)\n(.*?)^```$", re.M | re.S)


@dataclass
class Block:
    line: int
    remark: str
    language: str
    text: str


def all_pages():
    return sorted([*TOP.glob("*.md"), *TOP.glob("docs/*.md")])


def blocks(page):
    text = Path(page).read_text()
    found = [Block(text.count("\n", 0, match.start()) + 1, *match.groups(""))
             for match in FENCE.finditer(text)]
    assert 2 * len(found) == len(re.findall(r"^\s*```", text, re.M)), f"{page}: an unread fence"
    return found


def example(page, words):
    """The text of the one block that has these words."""
    [text] = [block.text for block in blocks(TOP / page) if words in block.text]
    return text
