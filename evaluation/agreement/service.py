"""The study of whether metrics agree, over all that a user may see."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import F, QuerySet

from evaluation.models import FIGURES, ExternalAnalysis, Result
from registry.models import Dataset, Role, Visitor
from studentmodels.ranking.agreement import (
    TOO_FEW_OBSERVATIONS,
    GroupAgreement,
    agreement_table,
    metric_agreement,
)
from studentmodels.ranking.agreement_averages import (
    AveragePair,
    AveragePick,
    PickMatches,
    average_agreement,
    average_picks,
    group_weights,
    pick_matches,
)
from studentmodels.ranking.leaderboard import COLUMNS, Row, rank_models

_FACTS = ("statistical_model", "kcs", "observations", "students", "parameters", "fingerprint", "notes")
_MERITS = [field for field in FIGURES if field in COLUMNS and COLUMNS[field].best]


@dataclass(frozen=True)
class Paper:
    """What the original study found on DataShop's datasets."""

    citation: str = "Stamper, Koedinger and McLaughlin (2013)"
    groups: int = 65
    disagreements: int = 44
    aic_correlations: tuple[float, float] = (0.82, 0.89)
    bic_correlations: tuple[float, float] = (0.45, 0.52)


@dataclass(frozen=True)
class StudiedGroup:
    dataset: Dataset
    agreement: GroupAgreement
    weight: float
    """Its part of the weight of one dataset."""

    @property
    def key(self) -> str:
        return f"{self.dataset.pk}-{self.agreement.group}"


@dataclass(frozen=True)
class Study:
    groups: list[StudiedGroup]
    datasets: int
    """Behind the groups. Uploads of one file and their samples are one."""
    average: list[AveragePair]
    pick_matches: list[PickMatches]
    average_picks: list[AveragePick]
    simulated: bool
    """Whether the demo stands in, for want of real groups."""
    paper: Paper = Paper()

    @property
    def disagreements(self) -> int:
        return sum(not group.agreement.same_pick for group in self.groups)

    @property
    def disagreement_share(self) -> float | None:
        """Weighted by dataset, unlike `disagreements`."""
        same_pick = self.pair("aic", "bic").same_pick
        return None if same_pick is None else 1 - same_pick

    @property
    def table(self) -> list[Row]:
        rows = agreement_table(group.agreement for group in self.groups)
        return [
            {"dataset": group.dataset.pk, "dataset_name": group.dataset.name, "weight": group.weight} | row
            for group, row in zip(self.groups, rows, strict=True)
        ]

    def pair(self, a: str, b: str) -> AveragePair:
        return next(pair for pair in self.average if (pair.a, pair.b) == (a, b))


def study(user: Visitor) -> Study:
    """The demo counts only while no real group does."""
    visible = Dataset.objects.visible_to(user, Role.PUBLIC)
    rows = _board_rows(visible)
    listed = list(visible.only("name", "lineage", "checksum").order_by("pk"))
    found = [
        (dataset, group)
        for dataset in listed
        for group in metric_agreement(
            rank_models(row for row in rows[dataset.pk] if row["students"] >= dataset.fewest_students)
        )
    ]
    demos = _demos_and_their_samples(listed)
    real = [(dataset, group) for dataset, group in found if dataset.pk not in demos]
    studied = real or found
    groups = [group for _, group in studied]
    origins = [dataset.checksum for dataset, _ in studied]  # A sample has its parent's checksum.
    return Study(
        groups=[
            StudiedGroup(dataset, group, weight)
            for (dataset, group), weight in zip(studied, group_weights(origins), strict=True)
        ],
        datasets=len(set(origins)),
        average=average_agreement(groups, origins),
        pick_matches=pick_matches(groups, origins),
        average_picks=average_picks(groups, origins),
        simulated=bool(found) and not real,
    )


def _board_rows(datasets: QuerySet[Dataset]) -> dict[int, list[Row]]:
    """By dataset. Rows that the study leaves out are here too, so groups get the leaderboard's numbers."""
    results = Result.objects.afm().filter(
        kc_model__dataset__in=datasets, observations__gt=TOO_FEW_OBSERVATIONS
    )
    analyses = ExternalAnalysis.objects.filter(dataset__in=datasets, observations__gt=TOO_FEW_OBSERVATIONS)
    of_the_model = {field: F(f"kc_model__{field}") for field in ("name", "dataset", "found_by_search")}
    rows = defaultdict(list)
    for row in results.values(*_MERITS, *_FACTS, "kc_model", **of_the_model):
        rows[row.pop("dataset")].append({"id": row.pop("kc_model"), **row})
    for row in analyses.values(*_MERITS, *_FACTS, "name", "dataset"):
        rows[row.pop("dataset")].append({"id": None, **row})
    return rows


def _demos_and_their_samples(datasets: list[Dataset]) -> set[int]:
    demos = set(Dataset.objects.filter(is_demo=True).values_list("pk", flat=True))
    return demos | {
        dataset.pk for dataset in datasets if dataset.lineage and dataset.lineage[0]["id"] in demos
    }
