"""Keeps users' text from running as a formula when a download is opened in a spreadsheet."""

import re

# Text that already looks guarded gets one more apostrophe, so that the guard can always be undone.
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")


def guard_text(text: str) -> str:
    return _FORMULA.sub("'", text)
