"""One spelling for names that look the same."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.support.coded import Coded

_BEYOND_ASCII = 128


def plain_name(text: str) -> str:
    """With ordinary spaces for no-break ones, and accents composed. NFKC would also make `x²` into `x2`."""
    spaced = text.replace("\u00a0", " ").replace("\u2007", " ").replace("\u202f", " ")
    return unicodedata.normalize("NFC", spaced)


def with_plain_names(column: Coded) -> Coded:
    """Values that become equal are merged."""
    if np.frombuffer(column.values.buffers()[2] or b"", np.uint8).max(initial=0) < _BEYOND_ASCII:
        return column
    beyond_ascii = pc.invert(pc.string_is_ascii(column.values))
    written = column.values.filter(beyond_ascii).to_pylist()
    if (plain := list(map(plain_name, written))) == written:
        return column
    return column.renamed(pc.replace_with_mask(column.values, beyond_ascii, pa.array(plain, pa.string())))
