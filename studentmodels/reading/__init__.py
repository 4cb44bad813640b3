"""Reads logs and KC model files. Whatever is wrong with a file is raised as an `InputError`."""

from studentmodels.reading.kc_file import KCModelImport, add_kc_models, read_kc_models, unique_name
from studentmodels.reading.limits import Limits
from studentmodels.reading.log_file import read_log
from studentmodels.reading.times import AmbiguousDatesError

__all__ = [
    "AmbiguousDatesError",
    "KCModelImport",
    "Limits",
    "add_kc_models",
    "read_kc_models",
    "read_log",
    "unique_name",
]
