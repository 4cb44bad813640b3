"""Reading a log of each layout and in each container, beside Arrow merely parsing the same table."""

from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.harness import Bench, Timing, best_time
from studentmodels import read_log
from studentmodels.simulation import simulate_log, write_student_steps, write_transactions
from studentmodels.simulation.writing import answer_table

_REAL = (
    "geometry/transactions.txt.gz",
    "geometry/student-steps.txt.gz",
    "statics.txt.gz",
    "assistments09.txt.gz",
    "kddcup-sample.txt.gz",
    "geography/answers.csv.gz",
    "fractions/responses.csv",
)
_ROWS, _WORKBOOK_ROWS = 200_000, 20_000
_MATRICES = ((100_000, 20), (100_000, 100), (2_000, 500))
"""Students and items."""
_SEQUENCES, _SEQUENCE_LENGTH = 100_000, 10
_HEADINGS = {
    "ASSISTments": {
        "order": "order_id",
        "student": "user_id",
        "item": "problem_id",
        "correct": "correct",
        "kc": "skill_id",
    },
    "ASSISTments 2015": {"student": "user_id", "row": "log_id", "item": "sequence_id", "correct": "correct"},
    "ASSISTments 2017": {"student": "studentId", "item": "problemId", "correct": "correct", "kc": "skill"}
    | {"seconds": "startTime", "one": "attemptCount", "answer": "original"},
    "Junyi": {"student": "user_id", "item": "exercise", "correct": "correct", "microseconds": "time_done"},
    "Item Response Warehouse": {"student": "id", "item": "item", "correct": "resp", "seconds": "date"},
    "MatMat": {name: name for name in ("time", "item", "student", "response_time", "correct", "answer")},
    "Slepemapy": {name: name for name in ("student", "correct", "answer")}
    | {"item": "place", "response_time": "rtime"},
    "plain table": {name: name for name in ("student", "item", "correct", "time", "kc")},
}


def run(bench: Bench) -> Iterator[Timing]:
    for label, path, text in _simulated(bench.folder):
        yield _time_reading(f"simulated: {label}", path, text)
    for path in bench.real(*_REAL):
        yield _time_reading(bench.label(path), path, path)
    for path in bench.real("geometry/transactions.xlsx"):
        yield _time_reading(f"{bench.label(path)}, xlsx", path, path.with_suffix(".txt.gz"))


def _time_reading(label: str, path: Path, text: Path) -> Timing:
    """Arrow opens neither a zip nor a workbook, so it gets the same table as `text`."""
    options = pyarrow.csv.ParseOptions(delimiter="," if ".csv" in text.suffixes else "\t")
    ours = best_time(lambda: read_log(path))
    theirs = best_time(lambda: pyarrow.csv.read_csv(text, parse_options=options))
    return Timing("read a log", "Python", label, ours, "pyarrow.csv", theirs)


def _simulated(folder: Path) -> Iterator[tuple[str, Path, Path]]:
    log = simulate_log(students=1000, steps=1000, kcs=60, kcs_per_step=(1, 2), rows=_ROWS).log
    steps, packed, transactions = (folder / f"read-{name}" for name in ("s.txt", "s.txt.gz", "t.txt"))
    for label, path, write in (
        ("student-steps", steps, write_student_steps),
        ("student-steps, gzip", packed, write_student_steps),
        ("transactions", transactions, write_transactions),
    ):
        write(log, path)
        yield label, path, path
    with ZipFile(zipped := folder / "read.zip", "w", ZIP_DEFLATED) as archive:
        archive.write(steps, steps.name)
    yield "student-steps, zip", zipped, steps
    text = steps.read_bytes().replace(b"First Attempt", b"Correct First Attempt", 1)
    for word, digit in ((b"\tcorrect\t", b"\t1\t"), (b"\tincorrect\t", b"\t0\t"), (b"\thint\t", b"\t0\t")):
        text = text.replace(word, digit)
    (kdd := folder / "read-kdd.txt").write_bytes(text)
    yield "KDD Cup", kdd, kdd
    answers = _with_numbers(answer_table(log))
    for label, headings in _HEADINGS.items():
        path = _as_csv(answers.select(list(headings)).rename_columns(headings), folder / f"read-{label}.csv")
        yield label, path, path
    plain = answers.select(list(_HEADINGS["plain table"]))
    spelled = pc.strftime(plain["time"].cast(pa.timestamp("s"), safe=False), "%m/%d/%Y %H:%M:%S")
    path = _as_csv(plain.drop_columns("time").append_column("time", spelled), folder / "read-spelled.csv")
    yield "plain table, times like 09/16/2024 09:08:36", path, path
    for students, items in _MATRICES:
        scores = np.random.default_rng(0).integers(2, size=(items, students), dtype=np.int8)
        matrix = {"student": np.arange(students)} | {f"item{at}": each for at, each in enumerate(scores)}
        path = _as_csv(pa.table(matrix), folder / "read-matrix.csv")
        yield f"matrix, {students:,} × {items}", path, path
    path = _as_sequences(folder / "read-sequences.csv")
    yield f"pyKT sequences, {_SEQUENCES:,} of {_SEQUENCE_LENGTH} answers", path, path
    table, book = plain[:_WORKBOOK_ROWS], openpyxl.Workbook(True)
    sheet = book.create_sheet()
    for row in (table.column_names, *(list(each.values()) for each in table.to_pylist())):
        sheet.append(row)
    book.save(workbook := folder / "read.xlsx")
    yield f"plain table, xlsx, {_WORKBOOK_ROWS:,} rows", workbook, _as_csv(table, folder / "read-sheet.csv")


def _with_numbers(answers: pa.Table) -> pa.Table:
    milliseconds = answers["time"].cast(pa.int64()).to_numpy()
    times = {"seconds": milliseconds // 1000, "microseconds": milliseconds * 1000}
    for name, column in (times | {"row": np.arange(len(answers)), "one": np.ones(len(answers), int)}).items():
        answers = answers.append_column(name, [column])
    return answers


def _as_sequences(path: Path) -> Path:
    questions = np.random.default_rng(0).integers(1000, size=(_SEQUENCES, _SEQUENCE_LENGTH))
    lists = {"questions": questions, "concepts": questions % 60, "responses": questions % 7 % 2}
    cells = {name: [",".join(map(str, row)) for row in each.tolist()] for name, each in lists.items()}
    pyarrow.csv.write_csv(pa.table({"uid": np.arange(_SEQUENCES)} | cells), path)
    return path


def _as_csv(table: pa.Table, path: Path) -> Path:
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path
