"""Keeps a spreadsheet from running users' text as a formula, or respelling it as a number or date.

The guard is a leading apostrophe. Text that already looks guarded gets one more, so it can always be undone.
"""

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"[=+\-@\t\r]"
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MARK = r"[\pZ.,:/%()+\-\p{Sc}]"
_VALUE = rf"(?i:true|false|(?:{_MARK}|{_MONTH})*\p{{Nd}}(?:\p{{Nd}}|{_MARK}|{_MONTH}|[et]|[ap]m?)*)$"
# Excel saves a longer whole number as 1.23457E+11.
_SAFE_NUMBER = r"^(?:0|[1-9][0-9]{0,10})$"


def guard(texts: pa.Array, *, keep_spelling: bool = False) -> pa.Array:
    """`keep_spelling` also guards `007`, `1e5` or `3/4`, for a file that is to be edited and saved."""
    at_risk = _needs_guard(texts)
    if keep_spelling:
        is_value = pc.match_substring_regex(texts, f"^'*{_VALUE}")
        at_risk = pc.or_(at_risk, pc.and_not(is_value, pc.match_substring_regex(texts, _SAFE_NUMBER)))
    if not pc.any(at_risk).as_py():
        return texts
    return pc.if_else(at_risk, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def guard_text(text: str) -> str:
    return str(guard(pa.array([text], pa.string()))[0].as_py())


def unguard(texts: pa.Array) -> pa.Array:
    """Undoes either guard. Gives back `texts` itself if none has an apostrophe."""
    if not pc.any(pc.starts_with(texts, "'")).as_py():
        return texts
    guarded = pc.match_substring_regex(texts, f"^'+(?:{_FORMULA}|{_VALUE})")
    return pc.if_else(guarded, pc.utf8_slice_codeunits(texts, 1), texts)


def _needs_guard(texts: pa.Array) -> pa.Array:
    return pc.match_substring_regex(texts, f"^'*{_FORMULA}|^'+{_VALUE}")
