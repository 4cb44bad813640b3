"""Reads HTML as the text that it shows. What merely looks like a tag, as in `x < 3` or `a<b`, stays."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser

_UNSEEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<[!?](?:doctype|xml)[^<>]*>|\A\s*<!\[CDATA\[|\]\]>\s*\Z", re.DOTALL | re.IGNORECASE
)
_ATTRIBUTE = r"""\s++[\w:.-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?"""
_TAG_OR_BRACKET = re.compile(
    rf"</?(?P<name>[a-z][\w:.-]*+)(?P<rest>(?:{_ATTRIBUTE})*+\s*+/?)>|<", re.IGNORECASE
)
_CLOSING = re.compile(r"</([a-z][\w:.-]*+)\s*+>", re.IGNORECASE)
_BARE_AMPERSAND = re.compile(r"&(?!#?\w{1,32};)")
_NEED_NO_CLOSING = frozenset(["p", "br", "hr", "li", "td", "th", "tr", "img", "input", "option"])
_HIDDEN = frozenset(["script", "style", "title", "annotation", "annotation-xml"])
_WITHIN_A_WORD = re.compile("a|b|i|u|s|em|strong|span|font|mark|small|code|var|sup|sub|mi|mn|mo|mrow")
_SIGN_BEFORE = {"sup": "^", "sub": "_", "msqrt": "√"}
_SIGN_BETWEEN = {"mfrac": "/", "msup": "^", "msub": "_"}
"""MathML has no sign between the parts of these, so 1/2 would be read as 12."""
_OPERATION = re.compile(r"[\w)] ?[-+−*×·/] ?[\w(]")
_BRACKETED = re.compile(r"\([^()]*\)")
_MOST_BRACKETED = 200
"""Pieces of text in a part of a formula. It bounds the work on deeply nested markup."""


def plain_text(text: str) -> str:
    """On one line. An image gives its alternative text."""
    if "<" in text or "&" in text:
        reader = _Reader()
        reader.feed(_with_only_real_markup(text))
        reader.close()
        text = "".join(reader.parts)
    return " ".join(text.split())


def _with_only_real_markup(text: str) -> str:
    closed = {name.lower() for name in _CLOSING.findall(text)}

    def kept_or_escaped(found: re.Match[str]) -> str:
        name, rest = (found["name"] or "").lower(), (found["rest"] or "").strip()
        is_bare = not rest and name in _NEED_NO_CLOSING
        is_inequality = len(name) == 1 and rest and "=" not in rest  # As in a<b and c>d.
        is_tag = (
            (name in closed and not is_inequality) or is_bare or rest == "/" or '="' in rest or "='" in rest
        )
        return (
            found[0]
            if is_tag or (name in _NEED_NO_CLOSING and "=" in rest)
            else found[0].replace("<", "&lt;")
        )

    return _TAG_OR_BRACKET.sub(kept_or_escaped, _BARE_AMPERSAND.sub("&amp;", _UNSEEN.sub("", text)))


@dataclass
class _Open:
    """An element of a formula, whose end has not been read."""

    tag: str
    start: int
    """Among the reader's parts."""
    sign: str
    """What is to follow its first part."""


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden_by = ""
        self._formula: list[_Open] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_latex = (dict(attrs).get("type") or "").startswith("math/tex")  # MathJax shows such a script.
        if self._hidden_by or (tag in _HIDDEN and not is_latex):
            self._hidden_by = self._hidden_by or tag
            return
        self.parts.append(_SIGN_BEFORE.get(tag, self._gap(tag)))
        if tag == "img":
            self.parts.append(f"{dict(attrs).get('alt') or ''} ")
        if self._formula or tag in _SIGN_BETWEEN or tag in _SIGN_BEFORE:
            self._formula.append(_Open(tag, len(self.parts), _SIGN_BETWEEN.get(tag, "")))

    def handle_endtag(self, tag: str) -> None:
        if self._hidden_by:
            self._hidden_by = "" if tag == self._hidden_by else self._hidden_by
            return
        if self._formula:
            self._end_part(self._formula.pop())
        self.parts.append(self._gap(tag))

    def handle_data(self, data: str) -> None:
        if not self._hidden_by:
            self.parts.append(data)

    def _end_part(self, part: _Open) -> None:
        """A sum that was raised, or was above a fraction's line, needs brackets to mean the same."""
        outer = self._formula[-1] if self._formula else None
        is_operand = part.tag in _SIGN_BEFORE or (outer and outer.tag in _SIGN_BETWEEN)
        if is_operand and len(self.parts) - part.start <= _MOST_BRACKETED:
            written = "".join(self.parts[part.start :]).strip()
            if _OPERATION.search(written) and not _BRACKETED.fullmatch(written):
                self.parts.insert(part.start, "(")
                self.parts.append(")")
        if outer:
            self.parts.append(outer.sign)
            outer.sign = ""

    def _gap(self, tag: str) -> str:
        return "" if _WITHIN_A_WORD.fullmatch(tag) or tag in _SIGN_BETWEEN else " "
