"""A dataset's leaderboard: of its KC models under one student model, or of all its runs."""

from dataclasses import dataclass

from django.db.models import Q

from evaluation.boards.leads import current_contenders, errors_of, schemes_compared
from evaluation.boards.work import Work, work_of
from jobs.models import Job
from registry.models import Dataset
from studentmodels.fitting.schemes import USES_OUTCOMES
from studentmodels.models import AFM, EVERY_MODEL, STUDENT_MODELS
from studentmodels.ranking.leaderboard import BY_NEXT_ANSWER, DEFAULT_ORDERING, Row, rank_models
from studentmodels.ranking.leads import rows_with_leads
from studentmodels.ranking.winners import with_findings


@dataclass(frozen=True)
class Board:
    statistical_model: str
    pending: int
    """Imports, and runs of this board, that are waiting or running."""
    unfitted: int
    """KC models for which this student model has not been asked."""
    outdated: int
    """Runs that lack one of today's schemes, and that nobody has asked to fill in."""
    withheld: int
    """Rows that cover too few students for this reader."""
    results: list[Row]
    """`rank_models` rows with `LEAD_FIELDS`, a `run_id`, and any KC model's `id` or `external_id`."""
    jobs: list[Work]

    @property
    def kc_models(self) -> list[Row]:
        return [row for row in self.results if row["id"]]

    @property
    def note(self) -> str:
        kind = STUDENT_MODELS.get(self.statistical_model)
        return USES_OUTCOMES if kind is None or kind.traits.uses_outcomes else ""


def usual_ordering(statistical_model: str) -> str:
    kind = STUDENT_MODELS.get(statistical_model)
    return DEFAULT_ORDERING if kind and kind.traits.likelihood else BY_NEXT_ANSWER


def leaderboard(dataset: Dataset, ordering: str | None = None, statistical_model: str = AFM.name) -> Board:
    """Raises `InputError` for an unknown ordering."""
    # Jobs are read before results. Then work that ends meanwhile is seen twice rather than not at all, and
    # `pending == 0` always comes with a whole board.
    work, unfitted = work_of(dataset, statistical_model), _unfitted(dataset, statistical_model)
    contenders = current_contenders(dataset, statistical_model)
    rows = rows_with_leads(contenders, schemes_compared(statistical_model))
    if statistical_model == EVERY_MODEL:
        rows = with_findings(rows, contenders, errors_of)
    outdated = {row["run_id"] for row in rows if row.pop("lacks_schemes")}
    finished = {row["run_id"] for row in rows} - outdated
    work = [each for each in work if each.run_id not in finished]
    outdated -= {each.run_id for each in work}
    # Runs on the same rows have the same students, so a group is withheld whole or not at all.
    shown = (row for row in rows if row["students"] >= dataset.fewest_students)
    results = rank_models(shown, ordering, usual_ordering(statistical_model))
    for row in results:
        row["fingerprint"] = dataset.shown_fingerprint(row["fingerprint"])
        row["description"] = dataset.shown_description(row["description"])
    pending = sum(each.state in Job.UNFINISHED for each in work)
    return Board(statistical_model, pending, unfitted, len(outdated), len(rows) - len(results), results, work)


def _unfitted(dataset: Dataset, statistical_model: str) -> int:
    if statistical_model == EVERY_MODEL:
        return 0
    asked = dataset.runs.filter(statistical_model=statistical_model)
    if STUDENT_MODELS[statistical_model].traits.kcs == "unused":
        asked = dataset.runs.filter(Q(fingerprint__in=asked.values("fingerprint")) | Q(finished_at=None))
    return dataset.kc_models.exclude(pk__in=asked.exclude(kc_model=None).values("kc_model")).count()
