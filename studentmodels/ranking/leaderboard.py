"""Grouping, ranking and sorting of figures, the same for every interface."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from studentmodels.errors import InputError
from studentmodels.fitting.figures import SCORE_FIELDS
from studentmodels.fitting.schemes import CLASSIC_SCHEMES, STUDENT_MODEL_SCHEMES
from studentmodels.models import label_of
from studentmodels.ranking.earned import SELF_REPORTED, caveat_of, is_earned, mark_of

Row = dict[str, Any]

_PER_SCHEME = re.compile("^(trained|auc|log_loss)_")


@dataclass(frozen=True)
class Column:
    field: str
    label: str
    explanation: str
    decimals: int | None = None
    """Shown to people; downloads hold every digit."""
    best: int = 0
    """-1 where lowest is best, 1 where highest is, 0 where the column is no measure of merit."""
    optional: bool = False

    @property
    def full_label(self) -> str:
        """A label that makes sense away from the board's captions."""
        return f"RMSE: {self.label}" if self.field.startswith("rmse_") else self.label

    @property
    def tie(self) -> float:
        """Figures this close differ only by the solver's rounding."""
        return 10.0 ** -((self.decimals or 0) + 3)

    def show(self, value: Any) -> str:
        if value is None:
            return "–"
        if isinstance(value, bool):
            return "yes" if value else "no"
        return str(value) if self.decimals is None else f"{value:,.{self.decimals}f}"


_SCHEMES = (*CLASSIC_SCHEMES, *STUDENT_MODEL_SCHEMES)

_COLUMNS = (
    Column("name", "Model", "A KC model, which assigns knowledge components to steps, or a student model."),
    Column("kcs", "KCs", "The knowledge components that have at least one observation.", 0),
    Column("observations", "Observations", "The graded first attempts at steps that have a KC.", 0),
    Column("aic", "AIC", "Misfit plus 2 for each parameter; lower is better.", 2, -1),
    Column("delta_aic", "ΔAIC", "How far the AIC is above the lowest earned one in its group.", 2, -1),
    Column("bic", "BIC", "Misfit plus ln(observations) for each parameter; lower is better.", 2, -1),
    *(
        Column(
            f"rmse_{scheme.name}",
            scheme.label,
            f"Cross-validated RMSE on {scheme.scored_on}; lower is better.",
            4,
            -1,
            scheme not in CLASSIC_SCHEMES,
        )
        for scheme in _SCHEMES
    ),
    Column("aicc", "AICc", "AIC corrected for few observations per parameter; lower is better.", 2, -1, True),
    Column(
        "log_likelihood",
        "Log-likelihood",
        "The fit less the student model's penalty, if it has one; higher is better.",
        2,
        1,
        True,
    ),
    Column(
        "plain_log_likelihood",
        "Plain log-likelihood",
        "The fit without any penalty; higher is better.",
        2,
        1,
        True,
    ),
    *(
        Column(
            f"{field}_{scheme.name}",
            f"{title}: {scheme.label}",
            f"{meaning}, on {scheme.scored_on}; {better} is better.",
            4,
            best,
            True,
        )
        for field, title, meaning, better, best in (
            ("auc", "AUC", "How often a correct answer is predicted above a wrong one", "higher", 1),
            (
                "log_loss",
                "Log loss",
                "An error that punishes confident mistakes most (minus the mean log-probability)",
                "lower",
                -1,
            ),
        )
        for scheme in _SCHEMES
    ),
    Column("parameters", "Parameters", "The number that AIC and BIC charge for.", 0, optional=True),
    Column("students", "Students", "The students who have at least one observation.", 0, optional=True),
    *(
        Column(
            f"trained_{scheme.name}",
            f"Trained: {scheme.label}",
            "Held-out rows with a KC that the training rows also have.",
            0,
            optional=True,
        )
        for scheme in _SCHEMES
    ),
    Column("rows_without_kc", "No KC", "The graded rows left out because they have no KC.", 0, optional=True),
    Column("converged", "Converged", "Whether the fit and every fold reached the optimum.", optional=True),
)
COLUMNS = {column.field: column for column in _COLUMNS}
_MERITS = [column for column in _COLUMNS if column.best]
RMSE_FIELDS = tuple(f"rmse_{scheme.name}" for scheme in CLASSIC_SCHEMES)
EVERY_RMSE = tuple(f"rmse_{scheme.name}" for scheme in _SCHEMES)
DEFAULT_ORDERING, BY_NEXT_ANSWER = "aic", "rmse_next_answer"
STUDENT_MODEL_FIELDS = (
    "name",
    BY_NEXT_ANSWER,
    "auc_next_answer",
    "log_loss_next_answer",
    "rmse_future",
    "observations",
)
LIKELIHOOD_FIELDS = ("aic", "delta_aic", "bic", "aicc", "log_likelihood", "plain_log_likelihood")
"""They compare only runs with one kind of likelihood."""

_LEADS = {
    "gap": "How far the RMSE is above the group's best.",
    "gap_low": "The lower end of the gap's unadjusted 95% interval.",
    "gap_high": "The upper end of the gap's unadjusted 95% interval.",
    "holm_p": "The gap's p-value, with Holm's correction for the group's other models.",
    "told_apart": "Whether the model can be told from the best: `holm_p` is at most 0.05.",
}
LEAD_FIELDS = {f"{name}_{scheme.name}": meaning for scheme in _SCHEMES for name, meaning in _LEADS.items()}
"""The fields that `leads` adds to a row.

They are None if there is no rival, no RMSE, only an optimistic one, or too few students or steps.
"""


def usual_columns(rows: Sequence[Row]) -> list[Column]:
    """The default columns: DataShop's if the rows are ranked by AIC, or else those that compare any runs."""
    if default_ordering(rows) == DEFAULT_ORDERING:
        return [column for column in _COLUMNS if not column.optional]
    return [COLUMNS[field] for field in STUDENT_MODEL_FIELDS]


def is_close_to_best(row: Row, field: str) -> bool:
    """Whether the row's RMSE in `field` trails the group's best by no more than chance explains."""
    return _lead(row, "told_apart", field) is False and not _is_level_with_lowest(row, field)


def run_title(row: Row) -> str:
    """Its student model, and its KC model if it has one."""
    return row["name"] if row["kcs"] is None else f"{label_of(row['statistical_model'])} with “{row['name']}”"


def marked_name(row: Row) -> str:
    """For plain text, where there is no badge. On the board of all student models, it says which."""
    marks = [mark_of(row), "not converged" if row["converged"] is False else ""]
    return (run_title(row) if "finding" in row else row["name"]) + "".join(
        f" ({mark})" for mark in marks if mark
    )


def note_on(row: Row, field: str) -> str:
    """Why a figure is absent, or what to know about it. A scheme's other figures go with its RMSE."""
    if row[field] is not None:
        return row["notes"].get(field, "")
    if field == "delta_aic" and row["aic"] is not None:
        return "Only an earned AIC has a ΔAIC."
    unreported = "An external analysis does not report this." if row["mark"] == SELF_REPORTED else ""
    return row["notes"].get(_PER_SCHEME.sub("rmse_", field).removeprefix("delta_"), unreported)


def show_gap(row: Row, field: str) -> str:
    """How far the row's RMSE in `field` is from the group's best, with the interval. Empty for the best."""
    gap, low, high = (_lead(row, name, field) for name in ("gap", "gap_low", "gap_high"))
    if gap is None or _is_level_with_lowest(row, field):
        return ""
    return f"{gap:+.4f} [{low:+.4f}, {high:+.4f}]".replace("-", "−")


def default_ordering(rows: Iterable[Mapping[str, Any]]) -> str:
    """AIC if all the rows share one student model that has a likelihood, or else next-answer RMSE."""
    own = [row for row in rows if mark_of(row) != SELF_REPORTED]
    one_kind = len({row.get("statistical_model") for row in own}) < 2
    return DEFAULT_ORDERING if one_kind and all(row["aic"] is not None for row in own) else BY_NEXT_ANSWER


def rank_models(
    figures: Iterable[Mapping[str, Any]], ordering: str | None = None, usual: str | None = None
) -> list[Row]:
    """Copies of `Figures.as_row()` rows, in listing order, with their standing.

    They gain `group`, `rank`, `delta_aic`, `best`, `mark`, `caveat` and `unearned`.
    Groups hold the models that cover the same rows, and are numbered from 1, largest first.
    `ordering` is a field, with a leading minus to reverse it. Rank 1 is the best by that field, or by the
    `usual` one if it is no measure of merit. `best` lists the fields in which a model leads its group.
    A mere guess is never best, and where it leads no model is, since the others did worse than guessing.
    `unearned` lists those that take no rank, and by which it comes last; `mark` and `caveat` say why.
    """
    figures = list(figures)
    usual = usual or default_ordering(figures)
    ordering = ordering or usual
    field = ordering.removeprefix("-")
    if field not in COLUMNS:
        raise InputError(f"Cannot order by “{ordering}”. Choose from: {', '.join(COLUMNS)}.")
    groups: dict[tuple[int, str], list[Row]] = defaultdict(list)
    for row in figures:
        groups[-row["observations"], row["fingerprint"]].append(dict(row))
    listing = []
    for number, key in enumerate(sorted(groups), start=1):
        listing += _rank_group(groups[key], number, COLUMNS[field], usual, reverse=ordering != field)
    return listing


def _lead(row: Row, name: str, field: str) -> Any:
    return row.get(f"{name}_{field.removeprefix('rmse_')}")


def _is_level_with_lowest(row: Row, field: str) -> bool:
    """Whether this is the RMSE that the group's gaps are measured from, or ties with it."""
    return abs(_lead(row, "gap", field)) <= COLUMNS[field].tie


def _rank_group(rows: list[Row], number: int, column: Column, usual: str, reverse: bool) -> list[Row]:
    for row in rows:
        row.update(group=number, mark=mark_of(row), caveat=caveat_of(row), unearned=[])
        if row["mark"]:
            scored = [merit.field for merit in _MERITS if merit.field != "delta_aic"]
            row["unearned"] = [
                each for each in scored if row.get(each) is not None and not is_earned(row, each)
            ]
    for row in rows:
        row.update(delta_aic=None, best=[])
    kinds = defaultdict(list)
    for row in rows:
        if (kind := row.get("likelihood", "")) is not None:
            kinds[kind].append(row)
    for alike in kinds.values():
        earned = [row for row in alike if _competes(row, "aic")]
        lowest_aic = min((row["aic"] for row in earned), default=0)
        for row in earned:
            row["delta_aic"] = row["aic"] - lowest_aic
    ranks: dict[str, dict[int, int]] = defaultdict(dict)
    for merit in _MERITS:
        for rivals in kinds.values() if merit.field in LIKELIHOOD_FIELDS else [rows]:
            places = _ranks(rivals, merit)
            for row, rank in places:
                ranks[merit.field][id(row)] = rank
                if rank == 1 and len(places) > 1 and not _is_a_guess(row, merit.field):
                    row["best"].append(merit.field)
    for row in rows:
        row["rank"] = ranks[column.field if column.best else usual].get(id(row))

    def sort_key(row: Row) -> Any:
        value = row[column.field]
        return value.casefold() if isinstance(value, str) else value

    rows = sorted(rows, key=lambda row: (ranks[usual].get(id(row), len(rows) + 1), row["name"]))
    present = sorted((row for row in rows if row[column.field] is not None), key=sort_key, reverse=reverse)
    if column.field in LIKELIHOOD_FIELDS:
        present.sort(key=lambda row: (not row.get("likelihood"), row.get("likelihood") or ""))
    present.sort(key=lambda row: column.field in row["unearned"])
    return present + [row for row in rows if row[column.field] is None]


def _competes(row: Row, field: str) -> bool:
    return row.get(field) is not None and field not in row["unearned"]


def _is_a_guess(row: Row, field: str) -> bool:
    """Whether no held-out row had a trained KC, so that the figure says nothing about the KCs."""
    return field in SCORE_FIELDS and row.get(f"trained_{SCORE_FIELDS[field][1]}") == 0


def _ranks(rows: list[Row], column: Column) -> list[tuple[Row, int]]:
    """The rank of each row that competes. Rows that differ only by the solver's rounding share one."""
    field, sign, tie = column.field, -column.best, column.tie
    ranks, rank, leader = [], 0, -float("inf")
    # Answers that all have one outcome cannot tell models apart.
    rivals = [row for row in rows if _competes(row, field) and not row.get("one_outcome")]
    rivals.sort(key=lambda row: sign * row[field])
    for place, row in enumerate(rivals, start=1):
        if sign * row[field] - leader > tie:
            rank, leader = place, sign * row[field]
        ranks.append((row, rank))
    return ranks
