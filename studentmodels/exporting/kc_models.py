"""KC models as files to edit in a spreadsheet and upload again.

Step IDs are those in `log.steps`. Put any that came later there with `hierarchy.with_step_ids`.
"""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from studentmodels.data.hierarchy import exported_hierarchies, has_datashop_id, step_ids
from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import by_step, step_kc_pairs
from studentmodels.data.log import Log
from studentmodels.exporting.delimited import delimited
from studentmodels.exporting.step_statistics import step_statistics
from studentmodels.reading.kc_models.headings import COMPUTED_ID_HEADING, NAME_HEADINGS, matrix_headings
from studentmodels.reading.kc_models.step_models import unique_name
from studentmodels.reading.tables.found_marks import mark_heading

TEMPLATE_MODEL = "new KC model name"
_LONGEST_DATASHOP_NAME = 50
_MATRIX_CELLS_PER_BATCH = 2**22


def kc_model_file(log: Log, models: Iterable[KCModel]) -> Iterator[bytes]:
    """DataShop's tab-separated format. Where KCs vary within a step, it has the commonest set."""
    models = list(models)
    headings, columns, marks = [], [], []
    for name, model in zip(datashop_names([model.name for model in models]), models, strict=True):
        kcs = kc_columns(by_step(model, log)[0])
        headings += [f"KC ({name})"] * len(kcs)
        columns += kcs
        if model.found_by_search:
            marks.append(mark_heading(name))
    # The marks come first, so that a column added at the end is beside the other KCs.
    yes = [pa.repeat("yes", len(log.steps))] * len(marks)
    yield from _datashop_file(log, marks + headings, yes + columns)


def template_file(log: Log) -> Iterator[bytes]:
    """DataShop's format, with one blank model to fill in."""
    yield from _datashop_file(log, [f"KC ({TEMPLATE_MODEL})"], [pa.nulls(len(log.steps), pa.string())])


def q_matrix_file(log: Log, model: KCModel) -> Iterator[bytes]:
    """Comma-separated: the names of each step, then a 0 or 1 for each KC."""
    model = by_step(model, log)[0]
    headings, names = _leading_columns(log, model)
    headings += matrix_headings(_on_one_line(model.kcs))
    yield codecs.BOM_UTF8  # Without it, Excel opens a CSV file in the computer's own code page.
    yield from delimited(headings, _matrix_batches(model, names), ",", keep_spelling=True)


def pairs_file(log: Log, model: KCModel) -> Iterator[bytes]:
    """Comma-separated: a row for each 1 of the Q-matrix, with the names of its step and its KC."""
    model = by_step(model, log)[0]
    (headings, names), (steps, kcs) = _leading_columns(log, model), step_kc_pairs(model)
    # Under DataShop's heading, a name such as `4;6` reads back as one KC.
    headings.append(f"KC ({datashop_names([model.name])[0]})")
    columns = [*(column.take(steps) for column in names), pa.array(model.kcs, pa.string()).take(kcs)]
    yield codecs.BOM_UTF8
    yield from delimited(headings, [columns], ",", keep_spelling=True)


def _leading_columns(log: Log, model: KCModel) -> tuple[list[str], list[pa.Array]]:
    """The headings and columns that name each step, and that mark a found model."""
    marks = [mark_heading(datashop_names([model.name])[0])] * model.found_by_search
    names = [exported_hierarchies(log.steps), log.steps["problem"], log.steps["name"]]
    return [*NAME_HEADINGS, *marks], names + [pa.repeat("yes", len(log.steps))] * len(marks)


def datashop_names(names: Sequence[str]) -> list[str]:
    """Distinct names within DataShop's rule: up to 50 ASCII letters, digits, spaces, `-` and `_`."""
    plain = list(map(_datashop_name, names))
    in_use = {name for name, spelled in zip(names, plain, strict=True) if name == spelled}
    chosen: list[str] = []
    for name, spelled in zip(names, plain, strict=True):
        candidate, number = spelled, 1
        while candidate in chosen or (candidate != name and candidate in in_use):
            number += 1
            candidate = f"{spelled[: _LONGEST_DATASHOP_NAME - len(str(number)) - 1]}-{number}"
        chosen.append(candidate)
    return chosen


def _datashop_name(name: str) -> str:
    letters = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    plain = re.sub(r"[^A-Za-z0-9 _-]+", "_", letters)[:_LONGEST_DATASHOP_NAME].strip()
    return plain if plain.strip("_ ") else "Model"


def _on_one_line(kcs: Sequence[str]) -> list[str]:
    """A heading cannot hold a line break, and KCs must stay distinct without theirs."""
    in_use, names = set(kcs), []
    for kc in kcs:
        names.append(unique_name(kc.replace("\n", " "), in_use) if "\n" in kc else kc)
        in_use.add(names[-1])
    return names


def _datashop_file(log: Log, headings: Sequence[str], kcs: Sequence[pa.Array]) -> Iterator[bytes]:
    statistics = step_statistics(log)
    columns = {
        "Step ID": step_ids(log.steps),
        "Problem Hierarchy": exported_hierarchies(log.steps),
        "Problem Name": log.steps["problem"],
        "Max Problem View": statistics.pop("Max Problem View"),
        "Step Name": log.steps["name"],
        **statistics,
    }
    if (computed := ~has_datashop_id(log.steps)).any():
        columns[COMPUTED_ID_HEADING] = pa.array(np.where(computed, "yes", ""))
    return delimited([*columns, *headings], [[*columns.values(), *kcs]], "\t", keep_spelling=True)


def kc_columns(model: KCModel) -> list[pa.Array]:
    """The first KC of each step (or row), then the second, and so on."""
    names = pa.array(model.kcs, pa.string())
    starts, sizes = model.set_starts[model.assigned], np.append(np.diff(model.set_starts), 0)[model.assigned]
    kcs = np.append(model.set_kcs, np.int32(0))
    return [
        pa.DictionaryArray.from_arrays(kcs.take(starts + place, mode="clip"), names, mask=sizes <= place)
        for place in range(sizes.max(initial=1))
    ]


def _matrix_batches(model: KCModel, names: Sequence[pa.Array]) -> Iterator[list[pa.Array]]:
    (steps, kcs), total = step_kc_pairs(model), len(model.assigned)
    size = max(_MATRIX_CELLS_PER_BATCH // max(len(model.kcs), 1), 1)
    for first in range(0, total, size):
        end = min(first + size, total)
        pairs = slice(*np.searchsorted(steps, [first, end]))
        matrix = np.zeros((len(model.kcs), end - first), np.int8)
        matrix[kcs[pairs], steps[pairs] - first] = 1
        yield [*(column[first:end] for column in names), *map(pa.array, matrix)]
