from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.support.grouping import Integers, Selection, in_use, look_up

_FEW_TEXTS = 1000


@dataclass(frozen=True, eq=False)
class Coded:
    """A column of text that holds each distinct value once, so that string work is done once."""

    codes: Integers
    values: pa.Array

    @staticmethod
    def of(texts: pa.Array) -> "Coded":
        encoded = texts.dictionary_encode()
        return Coded(narrow(encoded.indices.to_numpy(), len(encoded.dictionary)), encoded.dictionary)

    @staticmethod
    def concatenate(parts: Sequence["Coded"]) -> "Coded":
        """The parts end to end, with the space around each value trimmed."""
        if len(parts) > 1 and all(part.values is parts[0].values for part in parts):
            parts = [Coded(np.concatenate([part.codes for part in parts]), parts[0].values)]
        merged = Coded.of(pc.utf8_trim_whitespace(pa.concat_arrays([part.values for part in parts])))
        if len(parts) == 1 and len(merged.values) == len(parts[0].values):
            return Coded(parts[0].codes, merged.values)
        codes = np.empty(sum(len(part.codes) for part in parts), merged.codes.dtype)
        row = value = 0
        for part in parts:
            codes[row : row + len(part.codes)] = look_up(merged.codes[value:], part.codes)
            row, value = row + len(part.codes), value + len(part.values)
        return Coded(codes, merged.values)

    def __getitem__(self, rows: Selection) -> Self:
        return type(self)(self.codes[rows], self.values)

    def repeat(self, counts: Integers) -> Self:
        return type(self)(self.codes.repeat(counts), self.values)

    def texts(self) -> pa.Array:
        return self.values.take(self.codes)

    def equals(self, text: str) -> NDArray[np.bool_]:
        code = pc.index(self.values, text).as_py()
        return self.codes == code if code >= 0 else np.zeros(len(self.codes), np.bool_)

    def renamed(self, values: pa.Array) -> "Coded":
        """With a new text for each value. Values that become equal are merged."""
        merged = Coded.of(values)
        if len(merged.values) == len(values):
            return Coded(narrow(self.codes, len(values)), merged.values)
        return Coded(look_up(merged.codes, self.codes), merged.values)

    def sorted(self) -> "Coded":
        """With only the values in use, in order of code point."""
        used = np.flatnonzero(in_use(self.codes, len(self.values)))
        order = used[_ascending(self.values.take(used))]
        ranks = np.zeros(len(self.values), np.int32)
        ranks[order] = np.arange(len(order))
        return Coded(look_up(ranks, self.codes), self.values.take(order))


class Uncoded(Coded):
    """A column that may hold a value more than once, where finding the repeats would cost more than it saves.

    Work on each value is as for any `Coded`. To compare, group or sort rows by their codes, take `coded()`.
    """

    def equals(self, text: str) -> NDArray[np.bool_]:
        if not (same := pc.equal(self.values, text)).true_count:
            return np.zeros(len(self.codes), np.bool_)
        return look_up(same.to_numpy(zero_copy_only=False), self.codes)

    def coded(self) -> Coded:
        return self.renamed(self.values)


def _ascending(texts: pa.Array) -> Integers:
    """The order of distinct texts. Comparing texts is slow, so short ones are sorted as 64-bit numbers."""
    if len(texts) > _FEW_TEXTS and texts.type == pa.string() and not texts.null_count:
        if pc.all(pc.less(texts[:-1], texts[1:])).as_py():
            return np.arange(len(texts))
        if (lengths := pc.binary_length(texts).to_numpy()).max() <= 7:
            padded = pc.ascii_rpad(texts, 8, "\0").buffers()[2]
            # In the spare last byte, the length puts "a" before "a\0".
            return np.argsort(np.frombuffer(padded, ">u8", len(texts)) + lengths.astype(np.uint64))
    return pc.array_sort_indices(texts).to_numpy()


def narrow(codes: Integers, values: int) -> Integers:
    """In the smallest type that can hold them: a wide log has hundreds of columns with few values."""
    return codes.astype(np.int8 if values < 2**7 else np.int16 if values < 2**15 else np.int32)
