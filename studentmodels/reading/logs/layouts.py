"""The kinds of file, each as a description of its columns. One pipeline reads them all."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from studentmodels.reading.logs.mapping import ColumnMapping
from studentmodels.reading.logs.quizzes import Item, canvas_items, moodle_items
from studentmodels.reading.tables.dialect import Header
from studentmodels.reading.tables.headings import heading_key, split_family
from studentmodels.reading.tables.source import Source
from studentmodels.support.wording import quoted

TIME_ROLES = ("time", "start_time", "first_time", "correct_time", "end_time", "problem_start")
COUNT_ROLES = ("incorrects", "hints", "corrects")
LABEL_ROLES = ("condition", "class", "school")
LONGEST_MODEL_NAME = 200


@dataclass(frozen=True)
class Layout:
    name: str
    roles: Mapping[str, str]
    """The role of each heading. Any layout may also have `KC (…)`, `Level (…)` and `CF (…)` columns."""
    required: tuple[str, ...]
    """The headings that a file must have to be of this layout."""
    rolls_up: bool = False
    """Whether a row is one of several attempts at a step."""
    single_attempts: bool = False
    """Whether a row is one answer to an item, which needs no step name."""
    kcs: tuple[str, ...] = ()
    """The headings of KC models, besides `KC (…)`."""
    settings: ColumnMapping = field(default_factory=ColumnMapping)
    holds_lists: bool = False
    """Whether a row is a student, with a list of their answers in each cell."""
    find_items: Callable[[Sequence[str]], list[Item]] | None = None
    """For a quiz export, with a row of scores for each attempt. Of a role's headings, the first wins."""

    @property
    def is_known(self) -> bool:
        """Whether its headings say what it is, so that nothing about it is a guess."""
        return bool(self.required)


_STEP = {
    "Step ID": "step_id",
    "Problem Hierarchy": "hierarchy",
    "Problem Name": "problem",
    "Step Name": "step",
}
_DATASHOP_LOG = _STEP | {
    "Anon Student Id": "student",
    "Sample": "sample",
    "Sample Name": "sample",
    "Problem View": "view",
    "Condition": "condition",
    "Condition Name": "condition",
    "Class": "class",
    "School": "school",
    "Skipped": "skipped",
}
STUDENT_STEPS = Layout(
    "DataShop student-step export",
    _DATASHOP_LOG
    | {
        "First Attempt": "outcome",
        "Step Start Time": "start_time",
        "First Transaction Time": "first_time",
        "Correct Transaction Time": "correct_time",
        "Step End Time": "end_time",
        "Step Duration (sec)": "duration",
        "Incorrects": "incorrects",
        "Hints": "hints",
        "Corrects": "corrects",
    },
    required=("Anon Student Id", "Problem Name", "Step Name", "First Attempt"),
)
TRANSACTIONS = Layout(
    "DataShop transaction export",
    _DATASHOP_LOG
    | {
        "Outcome": "outcome",
        "Time": "time",
        "Problem Start Time": "problem_start",
        "Duration (sec)": "duration",
        "Attempt At Step": "attempt",
    },
    required=("Anon Student Id", "Problem Name", "Step Name", "Outcome"),
    rolls_up=True,
)
KDD_CUP = Layout(
    "KDD Cup 2010 log",
    {heading: role for heading, role in STUDENT_STEPS.roles.items() if role != "outcome"}
    | {"Correct First Attempt": "outcome"},
    required=("Anon Student Id", "Problem Name", "Step Name", "Correct First Attempt"),
)
ASSISTMENTS = Layout(
    "ASSISTments log",
    {
        "order_id": "order",
        "user_id": "student",
        "problem_id": "problem",
        "correct": "outcome",
        "ms_first_response": "duration",
        "student_class_id": "class",
        "school_id": "school",
    },
    required=("order_id", "user_id", "problem_id", "correct"),
    single_attempts=True,
    kcs=("skill_id", "skill_name"),
    settings=ColumnMapping(duration_unit="ms"),
)
_ANSWERS = {"student": "student", "correct": "outcome", "answer": "skip_mark"}
MATMAT = Layout(
    "MatMat answer log",
    _ANSWERS | {"item": "problem", "time": "time", "response_time": "duration"},
    required=("student", "item", "correct", "answer", "time", "response_time"),
    single_attempts=True,
    settings=ColumnMapping(duration_unit="ms", skip_value=""),
)
SLEPEMAPY = Layout(
    "Slepemapy answer log",
    _ANSWERS | {"place": "problem", "rtime": "duration"},
    required=("student", "place", "correct", "answer", "rtime"),
    single_attempts=True,
    settings=ColumnMapping(duration_unit="ms", skip_value="-1"),
)
ASSISTMENTS_2015 = Layout(
    "ASSISTments 2015 log",
    {"user_id": "student", "log_id": "order", "sequence_id": "problem", "correct": "outcome"},
    required=("user_id", "log_id", "sequence_id", "correct"),
    single_attempts=True,
    kcs=("sequence_id",),
)
ASSISTMENTS_2017 = Layout(
    "ASSISTments 2017 log of actions",
    {"studentId": "student", "problemId": "problem", "correct": "outcome", "startTime": "time"}
    | {"timeTaken": "duration", "attemptCount": "try"},
    required=("studentId", "problemId", "correct", "startTime", "attemptCount", "original"),
    single_attempts=True,
    kcs=("skill",),
)
JUNYI = Layout(
    "Junyi Academy log",
    {"user_id": "student", "exercise": "problem", "correct": "outcome"}
    | {"time_done": "time", "time_taken": "duration"},
    required=("user_id", "exercise", "correct", "time_done"),
    single_attempts=True,
)
ITEM_RESPONSE_WAREHOUSE = Layout(
    "Item Response Warehouse table",
    {"id": "student", "item": "problem", "resp": "outcome", "rt": "duration", "date": "time"},
    required=("id", "item", "resp"),
    single_attempts=True,
)
SEQUENCES = Layout(
    "knowledge tracing sequences",
    {"uid": "student", "questions": "problem", "responses": "outcome", "timestamps": "time"}
    | {"usetimes": "duration", "selectmasks": "mask", "is_repeat": "repeat"},
    required=("uid", "concepts", "responses"),
    single_attempts=True,
    kcs=("concepts",),
    settings=ColumnMapping(duration_unit="ms", kc_separator="_"),
    holds_lists=True,
)
LOG_LAYOUTS = (
    *(STUDENT_STEPS, TRANSACTIONS, KDD_CUP, ASSISTMENTS, MATMAT, SLEPEMAPY),
    *(ASSISTMENTS_2015, ASSISTMENTS_2017, JUNYI, ITEM_RESPONSE_WAREHOUSE, SEQUENCES),
)
CANVAS = Layout(
    "Canvas quiz export",
    {"id": "student", "submitted": "time", "section": "class"},
    required=("submitted", "n correct"),
    single_attempts=True,
    find_items=canvas_items,
)
MOODLE = Layout(
    "Moodle quiz export",
    dict.fromkeys(("Email address", "Username", "ID number"), "student")
    | dict.fromkeys(("Started on", "Started"), "time"),
    required=("Completed",),
    single_attempts=True,
    find_items=moodle_items,
)
QUIZ_LAYOUTS = (CANVAS, MOODLE)
# These two have no headings of their own: a mapping or a proposal names the columns.
LONG_TABLE = Layout("Table of answers", {}, (), single_attempts=True)
MATRIX = Layout("Student × item matrix", {}, (), single_attempts=True)


@dataclass(frozen=True)
class Fields:
    """Where a file has each thing, as positions of columns."""

    layout: Layout
    roles: dict[str, int]
    labels: dict[str, list[int]]
    """Condition, class, school and custom fields, by their names in a log."""
    levels: list[tuple[str, int]]
    kc_models: dict[str, list[int]]
    others: Sequence[int] = ()
    """Columns that are read without a role, since they tell two rows apart."""
    items: Sequence[Item] = ()
    """The columns of a matrix or quiz export that hold answers."""
    sequences: Sequence[int] = ()
    """Unused columns that may order practice."""
    settings: ColumnMapping = field(default_factory=ColumnMapping)

    @property
    def naming_role(self) -> str:
        """A row that is blank in this role has no step."""
        return "step" if "step" in self.roles and not self.layout.single_attempts else "problem"

    def positions(self) -> list[int]:
        repeatable = [at for each in (*self.labels.values(), *self.kc_models.values()) for at in each]
        named = [*(at for _, at in self.levels), *(item.position for item in self.items)]
        return sorted({*self.roles.values(), *repeatable, *self.others, *self.sequences, *named})

    def lists(self) -> set[int]:
        """The columns with an entry for each answer, in a layout that `holds_lists`."""
        listed = {at for role, at in self.roles.items() if role != "student"}
        return listed | {at for positions in self.kc_models.values() for at in positions}

    def times(self) -> dict[str, int]:
        return {role: at for role, at in self.roles.items() if role in TIME_ROLES}


def score_headings(layouts: Sequence[Layout], headings: Sequence[str]) -> float:
    """The largest share of any layout's required columns that is there."""
    keys = set(map(heading_key, headings))
    return max(_share_present(layout.required, keys) for layout in layouts)


def _share_present(headings: Sequence[str], keys: set[str]) -> float:
    return sum(heading_key(heading) in keys for heading in headings) / len(headings)


def quiz_layout(headings: Sequence[str]) -> Layout | None:
    keys = set(map(heading_key, headings))
    found = (each for each in QUIZ_LAYOUTS if _share_present(each.required, keys) == 1)
    return next((each for each in found if each.find_items and each.find_items(headings)), None)


def nearest_layout(layouts: Sequence[Layout], keys: set[str]) -> Layout:
    return max(
        layouts, key=lambda each: (_share_present(each.required, keys), _share_present([*each.roles], keys))
    )


def check_model_name(source: Source, header: Header, name: str, at: int) -> None:
    if len(name) > LONGEST_MODEL_NAME:
        cause = f"The KC model's name is longer than the limit of {LONGEST_MODEL_NAME} characters."
        raise source.error(cause, header.line, quoted(header.headings[at]))


def layout_fields(source: Source, header: Header, layout: Layout) -> Fields:
    keys = [heading_key(heading) for heading in header.headings]
    roles = {heading_key(heading): role for heading, role in layout.roles.items()}
    fields = Fields(layout, {}, defaultdict(list), [], defaultdict(list))
    for at, (heading, key) in enumerate(zip(header.headings, keys, strict=True)):
        family, name = split_family(heading)
        role = roles.get(key)
        if family == "kc":
            check_model_name(source, header, name, at)
            fields.kc_models[name].append(at)
        elif family == "level":
            fields.levels.append((name, at))
        elif family == "cf":
            fields.labels[f"CF ({name})"].append(at)
        elif role in LABEL_ROLES:
            fields.labels[role].append(at)
        elif role in fields.roles and layout.find_items:
            preferred = list(roles)
            fields.roles[role] = min(fields.roles[role], at, key=lambda each: preferred.index(keys[each]))
        elif role in fields.roles:
            cause = f"Columns {fields.roles[role] + 1} and {at + 1} are both {quoted(heading)}. Remove one."
            raise source.error(cause, header.line)
        elif role:
            fields.roles[role] = at
    return fields
