"""Arrow's texts as NumPy's bytes and back, for work that Arrow has no quick function for."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int32]
"""Where each text starts, and where the last one ends."""
DIGIT_ZERO = np.uint8(ord("0"))


def bytes_of(texts: pa.Array) -> tuple[Bytes, Offsets]:
    """Read-only views, not copies."""
    _, starts, written = texts.buffers()
    offsets = np.frombuffer(memoryview(starts).toreadonly(), np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(memoryview(written or b"").toreadonly(), np.uint8, offsets[-1]), offsets


def trimmed(texts: pa.Array) -> pa.Array:
    """Without the space around each. One look at all the bytes spares most columns a copy."""
    written = bytes_of(texts)[0]
    # As signed numbers, the bytes beyond ASCII are below the space too.
    return pc.utf8_trim_whitespace(texts) if written.view(np.int8).min(initial=127) <= ord(" ") else texts


def texts_of(written: Bytes, offsets: Offsets) -> pa.Array:
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(written))
