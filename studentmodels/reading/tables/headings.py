"""Recognises headings through changes of case and spacing, and the renaming that R and pandas do."""

import re
import unicodedata
from functools import lru_cache

from studentmodels.data.kc_sets import BUILT_IN_MODELS

_REPEAT = r"(?:\.+\d+)?"
_FAMILY = r"(kc|knowledge[ _.]?component|level|cf)(?:[ _.]?model)?"
_BRACKETED = re.compile(rf"{_FAMILY}[\s_]*[(（](.*)[)）]{_REPEAT}", re.IGNORECASE | re.DOTALL)
_DOTTED = re.compile(
    rf"{_FAMILY}\.\.?(?!category\.\.|(?<=component\.)category\.)(.+)\.(?:\.\d+)?", re.IGNORECASE
)
_DOTTED_COLUMNS = {"anon.student.id", "problem.name", "step.name", "step.id"}
_LONGEST_REMEMBERED = 100
_NOT_IN_KEY = re.compile(r"\.\d+$|[\W_]")
_ASCII_MARKS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_BUILT_IN = {name.lower().replace("-", "."): name for name in BUILT_IN_MODELS}


def heading_key(heading: str) -> str:
    """Equal for `Duration (sec)`, `duration_sec` and `Duration..sec.`, and for a repeat of any of them."""
    return _remembered_key(heading) if len(heading) <= _LONGEST_REMEMBERED else _key(heading)


def _key(heading: str) -> str:
    if heading.isascii() and "." not in heading:  # Quicker, and a whole line may be tried as one heading.
        return heading.encode().translate(None, _ASCII_MARKS).lower().decode()
    return _NOT_IN_KEY.sub("", unicodedata.normalize("NFKC", heading).casefold())


# Every line near the top of a file is compared with every layout.
_remembered_key = lru_cache(2048)(_key)


def split_family(heading: str) -> tuple[str, str]:
    """`("kc", "Default")` for `KC (Default)`, likewise for `Level` and `CF`, and blanks for any other."""
    match = _BRACKETED.fullmatch(heading) or _DOTTED.fullmatch(heading)
    if match is None:
        return "", ""
    family, name = match[1].lower(), match[2].strip()
    if family.startswith("knowledge"):  # DataShop's heading until 2013.
        family = "kc"
    if family == "kc":
        name = _BUILT_IN.get(name.lower().replace("-", ".").replace("_", "."), name or "Unnamed")
    return family, name


def is_index(heading: str, at: int) -> bool:
    """Whether a column has no heading, or one that R or pandas gives to row names."""
    return (
        not heading or bool(re.fullmatch(r"Unnamed: \d+", heading)) or (at == 0 and heading in ("X", "...1"))
    )


def is_mangled_by_r(heading: str) -> bool:
    return heading.lower() in _DOTTED_COLUMNS
