"""The readers' limits, which the server and the commands take from the same environment variables."""

import os
from dataclasses import fields

from studentmodels.errors import InputError
from studentmodels.reading import Limits
from studentmodels.support.wording import quoted

VARIABLES = {field.name: f"KCBOARD_MAX_{field.name.upper()}" for field in fields(Limits)}


def limits_from_environment() -> Limits:
    chosen = {}
    for name, variable in VARIABLES.items():
        if text := os.environ.get(variable, "").strip():
            if not text.isdecimal() or not 0 < len(text.lstrip("0")) <= 18:
                raise InputError(f"{variable} must be a whole number above 0, in digits, not {quoted(text)}.")
            chosen[name] = int(text)
    return Limits(**chosen)
