"""XML as a small tree whose elements know their lines. Expat does the parsing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pyexpat import ErrorString, ExpatError, ParserCreate

from pgm.formats.shared.tokens import MOST_NESTING, too_deep
from pgm.runtime.errors import FormatError

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'


class Element:
    """Tags and the names of attributes are in lower case."""

    __slots__ = ("_attributes", "children", "line", "pieces", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], line: int) -> None:
        self.tag = tag.lower()
        self._attributes = attributes
        self.line = line
        self.children: list[Element] = []
        self.pieces: list[str] = []

    @property
    def text(self) -> str:
        """The text directly inside, without outer spaces."""
        return "".join(self.pieces).strip()

    def get(self, name: str) -> str:
        """An attribute, or ""."""
        return next((value for key, value in self._attributes.items() if key.lower() == name), "")

    def all(self, tag: str) -> list[Element]:
        """The children with this tag."""
        return [child for child in self.children if child.tag == tag]

    def one(self, tag: str) -> Element:
        """The only child with this tag."""
        found = self.all(tag)
        if len(found) != 1:
            raise FormatError(f"<{self.tag}> needs one <{tag}>, not {len(found)}", line=self.line)
        return found[0]

    def texts(self, tag: str) -> list[str]:
        """The text of each child with this tag."""
        return [child.text for child in self.children if child.tag == tag]

    def text_of(self, tag: str) -> str:
        """The text of the child with this tag, or ""."""
        return " ".join(self.texts(tag))

    def descendants(self, tag: str) -> Iterator[Element]:
        """The elements with this tag at any depth, but not inside each other."""
        for child in self.children:
            if child.tag == tag:
                yield child
            else:
                yield from child.descendants(tag)


def parse(content: bytes, root: str) -> Element:
    """The outermost element, which must have this tag."""
    # Pasting often misses lines above the declaration, where XML allows none.
    content = re.sub(rb"\A(\s+)(<\?xml[^>]*>)", rb"\2\1", content, count=1)
    parser = ParserCreate()
    parser.buffer_text = True
    open_elements = [Element("", {}, 1)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, attributes, parser.CurrentLineNumber)
        if len(open_elements) > MOST_NESTING:
            raise too_deep(element.line)
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def refuse_entity(name: str, *_: object) -> None:
        line = parser.CurrentLineNumber
        raise FormatError(f"the file uses an entity of its own, {name}: spell it out", line=line)

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = lambda text: open_elements[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(content, True)
    except ExpatError as error:
        place = parser.ErrorByteIndex
        near = content[max(0, place - 12) : place + 12].decode("utf-8", "replace")
        reason = f"the XML is damaged near {near!r}: {ErrorString(error.code)}"
        raise FormatError(reason, line=error.lineno) from None
    except (ValueError, LookupError) as error:
        raise FormatError(f"the XML's encoding cannot be read: {error}", line=1) from None
    outermost = open_elements[0].children[0]
    if outermost.tag != root:
        raise FormatError(f"expected <{root}>, but found <{outermost.tag}>", line=outermost.line)
    return outermost


def escaped(text: object) -> str:
    """Text that stays text between tags or in a quoted attribute."""
    plain = str(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return plain.replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#9;")
