"""The readers' limits, which the server and the commands take from the same environment variables."""

import os
from dataclasses import fields

from studentmodels.errors import InputError
from studentmodels.reading import Limits
from studentmodels.report import quoted


def limits_from_environment() -> Limits:
    """`KCBOARD_MAX_ROWS` sets `rows`, and so on for each field."""
    chosen = {}
    for field in fields(Limits):
        variable = f"KCBOARD_MAX_{field.name.upper()}"
        if text := os.environ.get(variable, "").strip():
            if not text.isdecimal() or not 0 < len(text.lstrip("0")) <= 18:
                raise InputError(f"{variable} must be a whole number above 0, in digits, not {quoted(text)}.")
            chosen[field.name] = int(text)
    return Limits(**chosen)
