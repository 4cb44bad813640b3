"""Reads logs and KC model files. Whatever is wrong with a file is raised as an `InputError`."""

from studentmodels.reading.kc_file import KCModelImport, add_kc_models, read_kc_models, unique_name
from studentmodels.reading.limits import Limits
from studentmodels.reading.log_file import read_log
from studentmodels.reading.mapping import MAPPING_KEYS, ColumnMapping, MappingKey, MappingNeededError
from studentmodels.reading.preview import Preview, preview_log
from studentmodels.reading.times import AmbiguousDatesError
from studentmodels.reading.whole_table import WholeTable, read_table

__all__ = [
    "MAPPING_KEYS",
    "AmbiguousDatesError",
    "ColumnMapping",
    "KCModelImport",
    "Limits",
    "MappingKey",
    "MappingNeededError",
    "Preview",
    "WholeTable",
    "add_kc_models",
    "preview_log",
    "read_kc_models",
    "read_log",
    "read_table",
    "unique_name",
]
