"""The tokeniser that the brace-and-semicolon formats share.

Comments are blanked first, so that what is left can be cut with plain string operations. A parser
then takes one token at a time for the structure, and whole stretches of text for the numbers.
"""

import math
import re
from collections.abc import Iterator, Sequence

from pgm.runtime.errors import FormatError

Position = tuple[float, float]

STRING = r'"(?:[^"\\]++|\\(?s:.))*+"'
MOST_NESTING = 100

_SIGNS = "{}()[];,=|:"
_TOKEN = re.compile(rf'\s*+({STRING}|[^\s"{re.escape(_SIGNS)}]++|.|\Z)', re.DOTALL)
_LABEL = re.compile(rf'{STRING}|[^\s,"]+', re.DOTALL)
_VALUE = re.compile(rf'(?:[^;{{}}"]++|{STRING})*+')
_ESCAPE = re.compile(r'\\(["\\n]|\n\t*(?:\\\|)?)')
_TOO_DEEP = re.compile(rf"\((?:\s*+\(){{{MOST_NESTING}}}")


class Tokens:
    """A cursor over text. A token is a quoted string, one sign, or a word; "" is the end."""

    next: str
    """The token that `take` will give, with its quotes if it has any."""

    def __init__(self, text: str, token: re.Pattern[str] = _TOKEN) -> None:
        self._text, self._token = text, token
        self._counted, self._line = 0, 1
        self._move_to(0)

    def _move_to(self, offset: int) -> None:
        match = self._token.match(self._text, offset)
        assert match is not None
        self.next = match[1]
        self._start, self._end = match.span(1)

    @property
    def line(self) -> int:
        """The line of the next token."""
        self._line += self._text.count("\n", self._counted, self._start)
        self._counted = self._start
        return self._line

    def unexpected(self, wanted: str) -> FormatError:
        """The error for a next token that does not belong."""
        found = repr(self.next[:40]) if self.next else "the end of the file"
        return FormatError(f"expected {wanted}, but found {found}", line=self.line)

    def take(self) -> str:
        """The next token, as it is written."""
        token = self.next
        if not token:
            raise FormatError("the file ends too soon: it may have been cut short", line=self.line)
        self._move_to(self._end)
        return token

    def accept(self, token: str) -> bool:
        """Take this sign or keyword, in any letter case, if it is next."""
        if self.next.lower() != token:
            return False
        self._move_to(self._end)
        return True

    def expect(self, token: str) -> None:
        """Take this sign or keyword, which must be next."""
        if not self.accept(token):
            raise self.unexpected(repr(token))

    def word(self, wanted: str = "a name") -> str:
        """Take a word, or a string without its quotes."""
        if self.next in _SIGNS or self.next == '"':
            raise self.unexpected(wanted)
        return unquoted(self.take())

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Take a stretch of text that fits the pattern, if one is next."""
        match = pattern.match(self._text, self._start)
        if match:
            self._move_to(match.end())
        return match

    def until(self, sign: str) -> str:
        """Take the text up to a sign that is outside strings, and the sign."""
        start = self._start
        stop = self._text.find(sign, start)
        if stop >= 0 and self._text.find('"', start, stop) >= 0:
            stretch = re.compile(rf'(?:[^"{re.escape(sign)}]++|{STRING})*+', re.DOTALL)
            stop = next(stretch.finditer(self._text, start)).end()
        if stop < 0 or not self._text.startswith(sign, stop):
            raise FormatError(f"a closing {sign!r} is missing", line=self.line)
        self._move_to(stop + 1)
        return self._text[start:stop]

    def count(self) -> int:
        """Take a whole number in square brackets."""
        self.expect("[")
        if not (self.next.isdecimal() and len(self.next) < 19):
            raise self.unexpected("the number of states")
        count = int(self.take())
        self.expect("]")
        return count

    def counted_labels(self, count: int, name: str) -> list[str]:
        """Take the `count` states of a variable, up to a closing brace."""
        line = self.line
        labels = labels_in(self.until("}"), count)
        if len(labels) != count:
            raise FormatError(f"{name} declares {count} states, but lists {len(labels)}", line=line)
        return labels

    def block(self) -> Iterator[None]:
        """Take a pair of braces, yielding for as long as something is left between them."""
        self.expect("{")
        while not self.accept("}"):
            if not self.accept(";"):
                yield

    def value(self) -> str:
        """Take the text up to a semicolon, and the semicolon. Blocks in braces are left out."""
        stretch = self.match(_VALUE)
        text = stretch[0].rstrip() if stretch else ""
        if text.count("(") > MOST_NESTING and _TOO_DEEP.search(text):
            raise too_deep(self.line)
        if self.next == "{":
            self.skip_block()
        elif self.next != "}":
            self.expect(";")
        return text

    def skip_block(self) -> None:
        """Pass a pair of braces with all that they hold."""
        self.expect("{")
        depth = 1
        while depth:
            self.match(_VALUE)
            depth += {"{": 1, "}": -1}.get(self.take(), 0)
            if depth > MOST_NESTING:
                raise too_deep(self.line)

    def fields(self) -> dict[str, str]:
        """Take a block of `key = value;` or `key : value;`, and give the values as written.

        Keys are in lower case. The fields of an inner block `key name { ... }` are "key.field".
        """
        fields: dict[str, str] = {}
        self._add_fields(fields, "", 1)
        return fields

    def _add_fields(self, fields: dict[str, str], prefix: str, depth: int) -> None:
        if depth > MOST_NESTING:
            raise too_deep(self.line)
        for _ in self.block():
            self.add_field(fields, prefix, depth)

    def add_field(self, fields: dict[str, str], prefix: str = "", depth: int = 1) -> None:
        """Take one statement of such a block."""
        key = prefix + self.word("a field's name").lower()
        if self.accept("=") or self.accept(":"):
            fields[key] = self.value()
            return
        if self.next != "{":
            self.word("'='")
        if self.next == "{":
            self._add_fields(fields, f"{key}.", depth + 1)
        else:
            self.value()


def too_deep(line: int) -> FormatError:
    """The error for absurd nesting."""
    return FormatError(f"the file nests more than {MOST_NESTING} levels deep", line=line)


def without_comments(text: str, marker: str) -> str:
    """The text with its comments blanked and its lines kept. With "//", /* these */ go too."""
    blocks = r"|/\*.*?(?:\*/|\Z)" if marker == "//" and "/*" in text else ""
    if not blocks and marker not in text:
        return text
    return re.sub(
        rf"{STRING}?|{marker}[^\n]*{blocks}",
        lambda found: found[0] if found[0][0] == '"' else " " + "\n" * found[0].count("\n"),
        text,
        flags=re.DOTALL,
    )


def unquoted(token: str) -> str:
    """A string's text, or a word as it is. A backslash at the end of a line joins the next."""
    if not (token.startswith('"') and token.endswith('"')):
        return token
    if "\\" not in token:
        return token[1:-1]
    return _ESCAPE.sub(lambda e: {"n": "\n", '"': '"', "\\": "\\"}.get(e[1], ""), token[1:-1])


def quoted(text: str) -> str:
    """The string token that `unquoted` turns back into this text."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def labels_in(text: str, count: int | None = None) -> list[str]:
    """The labels between commas or spaces. If the commas give `count`, labels may hold spaces."""
    if '"' in text:
        return [unquoted(label) for label in _LABEL.findall(text)]
    labels = text.replace(",", " ").split()
    if len(labels) != count and text.count(",") + 1 == count:
        return [label for piece in text.split(",") if (label := piece.strip())]
    return labels


def listed_in(value: str) -> list[str]:
    """The labels of a list in parentheses."""
    return labels_in(value.removeprefix("(").removesuffix(")"))


def position_from(coordinates: Sequence[str | float]) -> Position | None:
    """An (x, y), or None if these are not two finite numbers."""
    try:
        x, y = map(float, coordinates)
    except ValueError:
        return None
    return (x, y) if math.isfinite(x + y) else None
