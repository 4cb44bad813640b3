"""The words of a text in any script, and the shape of its mathematics."""

import re
import unicodedata
from functools import cache, lru_cache

LONGEST_TEXT = 2_000
"""In characters. Of a longer text, its start and its end are read: a question often follows a passage."""
LONGEST_WORD = 30
LONGEST_SHAPE = 40

# Thai and Lao, Myanmar, Khmer, kana, and Chinese characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]")
_CAMEL_CASE = re.compile(r"[A-Z](?<=[a-z]{2}.)(?=[a-z])")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_SAME_SIGNS = str.maketrans("−–×·⋅∙÷⁄∕[]{}٫", "--****///()().", "$\u00ad")
_BRACKETED_POWER = re.compile(r"\^\((\w+)\)")
_BLANK = re.compile(r"(?<![\w)])(?:_+|[?□])(?= ?[-+*/=] ?\d)")
_LATEX_SIGNS = {"times": "*", "cdot": "*", "div": "/", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥"}
_LATEX_SIGNS |= {"ne": "≠", "neq": "≠", "pm": "±", "sqrt": "√", "pi": "π", "left": "", "right": ""}
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}")
_LATEX_COMMAND = re.compile(r"\\([a-zA-Z]+|[()\[\],;!])")

_LETTER = rf"[^\W\d_{_UNSPACED}]"
_VARIABLE = "[a-zA-Zα-ωа-я]"
_NUMBER = r"\d+(?:[.,]\d+)*|\.\d+"
_FUNCTION = "sin|cos|tan|log|ln|exp|sqrt|abs"
# Letters are variables when alone, or as a pair after a number, as in 3xy.
_ATOM = (
    r"\d+ (?=\d+/\d)|"  # The whole part of a mixed number.
    rf"(?:{_NUMBER})(?:{_VARIABLE}{{2}}(?!{_LETTER}))?|(?:{_FUNCTION})(?!{_LETTER}) ?"
    rf"|(?<!{_LETTER}){_VARIABLE}(?!{_LETTER})"
)
_SIGN = "[-+*/^=<>≤≥≠±√%|]"
_EXPRESSION = re.compile(rf"(?<![^\W{_UNSPACED}])(?:{_ATOM}|[()]| ?{_SIGN} ?)++")
_SHAPE_PART = re.compile(
    rf"(?P<kept>(?<=\^)[23](?![\d.,]\d|\d)|{_FUNCTION})|(?P<number>{_NUMBER})|{_VARIABLE}"
)
_MAY_HAVE_A_FORMULA = re.compile(rf"{_SIGN}|(?:{_FUNCTION})(?![a-z])")
_ASCII_WORD = re.compile(f"([a-z]{{1,{LONGEST_WORD}}})[a-z]*")
_NOT_IN_A_WORD = re.compile(f"{_SIGN}|[N()]")
_HAS_OPERATION = re.compile(r"[Nx)|][-+*/^=<>≤≥≠±]|√|%|[a-w]")


def words_of(text: str) -> list[str]:
    """In order and in lower case, without numbers or single letters.

    Where a script has no spaces, each pair of neighbouring characters stands for a word.
    """
    return [word for word in _words(_plain(text)) if len(word) > 1 or is_unspaced(word)]


def shape_of(text: str) -> str:
    """Its longest formula, with N for each number and x for each variable, as in `Nx+N=N`. Or else ""."""
    return max(_shapes(_plain(text)), key=len, default="")[:LONGEST_SHAPE]


def terms_of(text: str) -> list[str]:
    """What texts are compared by: their words, and the shapes that take the place of their formulas."""
    text = _plain(text)
    shapes = _shapes(text)
    prose = _EXPRESSION.sub(lambda found: " " if _shape(found[0]) else found[0], text) if shapes else text
    return [*_words(prose), *shapes] or re.sub(_NUMBER, " ", text).split()


def numbers_of(text: str) -> list[str]:
    return re.findall(_NUMBER, _plain(text))


def is_shape(term: str) -> bool:
    return _NOT_IN_A_WORD.search(term) is not None


def is_unspaced(term: str) -> bool:
    return _UNSPACED_RUN.match(term) is not None


def _plain(text: str) -> str:
    """With one spelling of each character and sign."""
    if len(text) > LONGEST_TEXT:
        text = f"{text[: LONGEST_TEXT // 2]} {text[-LONGEST_TEXT // 2 :]}"
    if "\\" in text:
        text = _LATEX_FRACTION.sub(lambda found: "/".join(map(_as_one_value, found.groups())), text)
        text = _LATEX_COMMAND.sub(
            lambda found: _LATEX_SIGNS.get(found[1], f" {found[1]} " if found[1].isalpha() else " "), text
        )
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _SUPERSCRIPTS.sub(r"^\g<0>", text))
    text = " ".join(text.translate(_SAME_SIGNS).split())
    text = _BRACKETED_POWER.sub(r"^\1", text)
    return _BLANK.sub("x", text) if "_" in text or "?" in text or "□" in text else text


def _as_one_value(part: str) -> str:
    return part if part.strip().isalnum() else f"({part})"


def _words(text: str) -> list[str]:
    text = _CAMEL_CASE.sub(r" \g<0>", text).lower()
    if text.isascii():
        return _ASCII_WORD.findall(text)
    word, character = _word_patterns()
    words = []
    for run in word.findall(text):
        if is_unspaced(run):
            characters = character.findall(run)
            words += list(map(str.__add__, characters, characters[1:])) or [run]
        else:
            words.append(run[:LONGEST_WORD])
    return words


@cache
def _word_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A word, and a character with its marks. To `re`, the vowel marks of Hindi or Thai are not letters."""
    marks = "".join(each for each in map(chr, range(0x300, 0x10000)) if unicodedata.category(each)[0] == "M")
    unspaced = rf"(?:(?=[^\W\d])[{_UNSPACED}][{marks}]*)+"
    return re.compile(rf"(?:{_LETTER}+[{marks}]*)+|{unspaced}"), re.compile(f".[{marks}]*")


def _shapes(text: str) -> list[str]:
    if not _MAY_HAVE_A_FORMULA.search(text):
        return []
    return list(filter(None, map(_shape, _EXPRESSION.findall(text))))


@lru_cache(1024)
def _shape(expression: str) -> str:
    """Empty for what only looks like a formula, such as a lone number or the end of “an e-mail”."""
    shape = _SHAPE_PART.sub(lambda part: part["kept"] or ("N" if part["number"] else "x"), expression)
    shape = shape.replace(" ", "").rstrip("-(").lstrip(")")
    return shape if _HAS_OPERATION.search(shape) and ("N" in shape or "x" in shape.replace("exp", "")) else ""
