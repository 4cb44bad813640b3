"""The arguments that name a log and its KC models, for every command that reads them."""

import shlex
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from kcboard.cli import output
from kcboard.limits import limits_from_environment
from studentmodels import InputError, Log, add_kc_models, add_texts, read_log
from studentmodels.reading import (
    MAPPING_KEYS,
    AmbiguousDatesError,
    ColumnMapping,
    MappingNeededError,
    preview_log,
)
from studentmodels.reading.kc_models.questions import KC_KINDS, AmbiguousKindError, AmbiguousSeparatorError
from studentmodels.reading.logs.mapping import KC_SEPARATORS
from studentmodels.reading.logs.proposal import NEEDED
from studentmodels.support.wording import quoted

_KINDS_OF_KEYS = {key.name: key.kind for key in MAPPING_KEYS}
_ANSWERS = {"outcomes": {"VALUE": "correct|incorrect|hint|ungraded|missing"}, "accept_left_out": True}
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

Kind = StrEnum("Kind", {kind: kind for kind in KC_KINDS})  # type: ignore[misc]
Separator = StrEnum("Separator", {label: mark for mark, label in KC_SEPARATORS})  # type: ignore[misc]

LogArgument = Annotated[Path, typer.Argument(metavar="LOG", help="A tutor's log.", show_default=False)]
KCModelsOption = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="A KC model file to add. May be repeated.")
]
KindOption = Annotated[Kind | None, typer.Option(help="Of the KC model files, if one is ambiguous.")]
SeparatorOption = Annotated[
    Separator | None, typer.Option(help="What stands between the KCs of a cell in the KC model files.")
]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of the KC model files.")]
EncodingOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The encoding of the KC model files.")
]
MapOption = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="KEY=VALUE",
        help=f"How to read the log, as in item=place. May be repeated. Keys: {', '.join(_KINDS_OF_KEYS)}.",
    ),
]


def read_inputs(
    log_file: Path,
    pairs: Sequence[str] | None = None,
    kc_model_files: Sequence[Path] | None = None,
    kind: Kind | None = None,
    kc_separator: Separator | None = None,
    kc_sheet: str | None = None,
    kc_encoding: str | None = None,
    *,
    texts: Path | None = None,
    texts_encoding: str | None = None,
) -> Log:
    """Prints the import report. Where an option would put an error right, the error names it."""
    mapping, limits = parse_mapping(pairs or ()), limits_from_environment()
    try:
        with output.progress_bar("Reading") as progress:
            log = read_log(log_file, mapping=mapping, progress=progress, limits=limits)
        for file in kc_model_files or ():
            log = add_kc_models(
                log,
                file,
                kind=kind and kind.value,
                kc_separator=kc_separator and kc_separator.value,
                sheet=kc_sheet,
                encoding=kc_encoding,
                limits=limits,
            )
        if texts:
            log = add_texts(log, texts, encoding=texts_encoding, limits=limits)
    except AmbiguousDatesError as error:
        raise InputError(f"{error} Give --map day_first=true or --map day_first=false.") from error
    except AmbiguousKindError as error:
        raise InputError(f"{error} Give it as --kind.") from error
    except AmbiguousSeparatorError as error:
        raise InputError(f"{error} Give it as --kc-separator.") from error
    except MappingNeededError as error:
        proposal = preview_log(log_file, mapping=mapping, limits=limits).proposal.as_dict()
        blanks: dict[str, Any] = {} if proposal.get("matrix") else dict.fromkeys(NEEDED, "HEADING")
        if error.key:  # The columns are known or guessed, so only this answer is missing.
            blanks = {error.key: _ANSWERS.get(error.key, "VALUE")}
            proposal = mapping.as_dict() | error.guess
        options = _as_typed(_as_options(blanks | proposal))
        raise InputError(f"{error} Check these options, and give them: {options}") from error
    output.note(f"{log.report.file}: {log.report.layout}, {log.report.rows_read:,} rows.")
    for sentence in log.report.notes:
        output.note(f"  {sentence}")
    return log


def parse_names(text: str, known: Collection[str]) -> tuple[str, ...]:
    """Split at commas, unless the whole text is one known name."""
    return (text,) if text in known else tuple(filter(None, map(str.strip, text.split(","))))


def parse_mapping(pairs: Sequence[str]) -> ColumnMapping:
    """A value that is not of its key's type stays text, for `ColumnMapping` to refuse."""
    values: dict[str, Any] = {}
    for pair in pairs:
        written, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"--map takes KEY=VALUE, such as item=place, and not {quoted(pair)}.")
        name = written.strip().lower().replace("-", "_")
        kind = _KINDS_OF_KEYS.get(name)
        if kind == "columns":
            values.setdefault(name, []).extend(filter(None, [text]))
            continue
        if kind == "readings":
            value, _, reading = text.rpartition("=")
            values.setdefault(name, {})[value] = reading.strip().lower()
            continue
        if name in values:
            raise InputError(f"--map gives {quoted(name)} twice.")
        values[name] = _FLAGS.get(text.lower(), text) if kind == "flag" else text
        if kind == "number":
            with suppress(ValueError):
                values[name] = float(text)
    return ColumnMapping.from_dict(values)


def _as_typed(arguments: Iterator[str]) -> str:
    """Joins the arguments as a user would type them, in the double quotes that Windows needs too."""
    return subprocess.list2cmdline(arguments) if sys.platform == "win32" else shlex.join(arguments)


def _as_options(mapping: Mapping[str, Any]) -> Iterator[str]:
    for name, value in mapping.items():
        value = [f"{text}={reading}" for text, reading in value.items()] if isinstance(value, dict) else value
        for each in value or [""] if isinstance(value, list) else [value]:
            yield from ("--map", f"{name}={str(each).lower() if isinstance(each, bool) else each}")
