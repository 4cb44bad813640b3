"""Reads logs and KC model files. Whatever is wrong with a file is raised as an `InputError`."""

from studentmodels.reading.kc_models.pipeline import add_kc_models, read_kc_models
from studentmodels.reading.kc_models.step_models import KCModelImport, unique_name
from studentmodels.reading.logs.mapping import MAPPING_KEYS, ColumnMapping, MappingKey, MappingNeededError
from studentmodels.reading.logs.pipeline import read_log
from studentmodels.reading.logs.preview import Preview, preview_log
from studentmodels.reading.logs.times import AmbiguousDatesError
from studentmodels.reading.logs.understanding import Understanding, understand_log
from studentmodels.reading.tables.limits import Limits
from studentmodels.reading.texts.pipeline import TextImport, add_texts, read_texts

__all__ = [
    "MAPPING_KEYS",
    "AmbiguousDatesError",
    "ColumnMapping",
    "KCModelImport",
    "Limits",
    "MappingKey",
    "MappingNeededError",
    "Preview",
    "TextImport",
    "Understanding",
    "add_kc_models",
    "add_texts",
    "preview_log",
    "read_kc_models",
    "read_log",
    "read_texts",
    "understand_log",
    "unique_name",
]
