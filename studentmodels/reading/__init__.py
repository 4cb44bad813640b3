"""Reads logs and KC model files. Whatever is wrong with a file is raised as an `InputError`."""

from studentmodels.reading.kc_file import add_kc_models, read_kc_models
from studentmodels.reading.kc_import import KCModelImport, unique_name
from studentmodels.reading.limits import Limits
from studentmodels.reading.log_file import read_log
from studentmodels.reading.mapping import MAPPING_KEYS, ColumnMapping, MappingKey, MappingNeededError
from studentmodels.reading.preview import Preview, preview_log
from studentmodels.reading.times import AmbiguousDatesError

__all__ = [
    "MAPPING_KEYS",
    "AmbiguousDatesError",
    "ColumnMapping",
    "KCModelImport",
    "Limits",
    "MappingKey",
    "MappingNeededError",
    "Preview",
    "add_kc_models",
    "preview_log",
    "read_kc_models",
    "read_log",
    "unique_name",
]
