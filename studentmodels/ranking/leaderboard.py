"""Grouping, ranking and sorting of figures, the same for every interface."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from studentmodels.errors import InputError

Row = dict[str, Any]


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
    def tie(self) -> float:
        """Figures this close differ only by the solver's rounding."""
        return 10.0 ** -((self.decimals or 0) + 3)

    def show(self, value: Any) -> str:
        if value is None:
            return "–"
        if isinstance(value, bool):
            return "yes" if value else "no"
        return str(value) if self.decimals is None else f"{value:,.{self.decimals}f}"


_SCHEMES = {
    "student": ("Student", "students that the fit has not seen"),
    "item": ("Item (unseen steps)", "steps that the fit has seen from no student"),
    "student_step": ("Item (as DataShop)", "one student's visits to a step that the fit saw others try"),
    "unstratified": ("Unstratified", "single observations held out at random"),
}

_COLUMNS = (
    Column("name", "Model", "The KC model: an assignment of knowledge components to steps."),
    Column("kcs", "KCs", "The knowledge components that have at least one observation.", 0),
    Column("observations", "Observations", "The graded first attempts at steps that have a KC.", 0),
    Column("aic", "AIC", "Misfit plus 2 for each parameter; lower is better.", 2, -1),
    Column("delta_aic", "ΔAIC", "How far the AIC is above the lowest in its group.", 2, -1),
    Column("bic", "BIC", "Misfit plus ln(observations) for each parameter; lower is better.", 2, -1),
    *(
        Column(f"rmse_{scheme}", label, f"Cross-validated RMSE on {unseen}; lower is better.", 4, -1)
        for scheme, (label, unseen) in _SCHEMES.items()
    ),
    Column("aicc", "AICc", "AIC corrected for few observations per parameter; lower is better.", 2, -1, True),
    Column(
        "log_likelihood",
        "Log-likelihood",
        "The fit less the penalty on proficiencies, as DataShop reports it; higher is better.",
        2,
        1,
        True,
    ),
    Column(
        "plain_log_likelihood",
        "Plain log-likelihood",
        "The fit without the penalty on proficiencies; higher is better.",
        2,
        1,
        True,
    ),
    *(
        Column(
            f"{field}_{scheme}",
            f"{title}: {label}",
            f"{meaning}, on {unseen}; {better} is better.",
            4,
            best,
            True,
        )
        for field, title, meaning, better, best in (
            ("auc", "AUC", "How often a correct answer is predicted above a wrong one", "higher", 1),
            ("log_loss", "Log loss", "Minus the mean log-probability of each outcome", "lower", -1),
        )
        for scheme, (label, unseen) in _SCHEMES.items()
    ),
    Column("parameters", "Parameters", "In AFM, one for each student and two for each KC.", 0, optional=True),
    Column("students", "Students", "The students who have at least one observation.", 0, optional=True),
    *(
        Column(
            f"trained_{scheme}",
            f"Trained: {label}",
            "Held-out rows with a trained KC; for the others, the mean success rate stands in for the KCs.",
            0,
            optional=True,
        )
        for scheme, (label, _) in _SCHEMES.items()
    ),
    Column("rows_without_kc", "No KC", "The graded rows left out because they have no KC.", 0, optional=True),
    Column("converged", "Converged", "Whether the fit and every fold reached the optimum.", optional=True),
)
COLUMNS = {column.field: column for column in _COLUMNS}
RMSE_FIELDS = tuple(f"rmse_{scheme}" for scheme in _SCHEMES)
DEFAULT_ORDERING = "aic"

_LEADS = {
    "gap": "How far the RMSE is above the group's best.",
    "gap_low": "The lower end of the gap's unadjusted 95% interval.",
    "gap_high": "The upper end of the gap's unadjusted 95% interval.",
    "holm_p": "The gap's p-value, with Holm's correction for the group's other models.",
    "told_apart": "Whether the model can be told from the best: `holm_p` is at most 0.05.",
}
LEAD_FIELDS = {f"{name}_{scheme}": meaning for scheme in _SCHEMES for name, meaning in _LEADS.items()}
"""What `leads` adds to a row. They are None with no rival, no RMSE or too few students."""


def is_close_to_best(row: Row, field: str) -> bool:
    """Whether the row's RMSE in `field` trails the group's best by no more than chance explains."""
    return _lead(row, "told_apart", field) is False and field not in row["best"]


def show_gap(row: Row, field: str) -> str:
    """How far the row's RMSE in `field` is from the group's best, with the interval. Empty for the best."""
    gap, low, high = (_lead(row, name, field) for name in ("gap", "gap_low", "gap_high"))
    if gap is None or field in row["best"]:
        return ""
    return f"{gap:+.4f} [{low:+.4f}, {high:+.4f}]".replace("-", "−")


def rank_models(figures: Iterable[Mapping[str, Any]], ordering: str = DEFAULT_ORDERING) -> list[Row]:
    """Copies of `Figures.as_row()` rows, in listing order, with `group`, `rank`, `delta_aic` and `best`.

    Groups hold the models that cover the same rows, and are numbered from 1, largest first.
    `ordering` is a field, with a leading minus to reverse it. Rank 1 is the best by that field, or by AIC
    if the field is no measure of merit. `best` lists the fields in which a model leads its group.
    """
    field = ordering.removeprefix("-")
    if field not in COLUMNS:
        raise InputError(f"Cannot order by “{ordering}”. Choose from: {', '.join(COLUMNS)}.")
    groups: dict[tuple[int, str], list[Row]] = defaultdict(list)
    for row in figures:
        groups[-row["observations"], row["fingerprint"]].append(dict(row))
    listing = []
    for number, key in enumerate(sorted(groups), start=1):
        listing += _rank_group(groups[key], number, COLUMNS[field], reverse=ordering != field)
    return listing


def _lead(row: Row, name: str, field: str) -> Any:
    return row.get(f"{name}_{field.removeprefix('rmse_')}")


def _rank_group(rows: list[Row], number: int, column: Column, reverse: bool) -> list[Row]:
    lowest_aic = min((row["aic"] for row in rows if row["aic"] is not None), default=0)
    for row in rows:
        row.update(group=number, delta_aic=None if row["aic"] is None else row["aic"] - lowest_aic)
    ranks = {merit.field: _ranks(rows, merit) for merit in _COLUMNS if merit.best}
    ranked_by = ranks[column.field if column.best else DEFAULT_ORDERING]
    for position, row in enumerate(rows):
        row["rank"] = ranked_by[position]
        row["best"] = [field for field, rank in ranks.items() if rank[position] == 1 and len(rows) > 1]

    def sort_key(position: int) -> Any:
        value = rows[position][column.field]
        return value.casefold() if isinstance(value, str) else value

    order = sorted(
        range(len(rows)),
        key=lambda position: (ranks["aic"][position] or len(rows) + 1, rows[position]["name"]),
    )
    present = [position for position in order if rows[position][column.field] is not None]
    absent = [position for position in order if rows[position][column.field] is None]
    return [rows[position] for position in sorted(present, key=sort_key, reverse=reverse) + absent]


def _ranks(rows: list[Row], column: Column) -> list[int | None]:
    """Models that differ only by the solver's rounding share a rank."""
    tie = column.tie
    losses = sorted(
        (-column.best * row[column.field], position)
        for position, row in enumerate(rows)
        if row[column.field] is not None
    )
    ranks: list[int | None] = [None] * len(rows)
    rank, leader = 0, -float("inf")
    for place, (loss, position) in enumerate(losses, start=1):
        if loss - leader > tie:
            rank, leader = place, loss
        ranks[position] = rank
    return ranks
