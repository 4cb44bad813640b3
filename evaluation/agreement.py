"""The study of whether metrics agree, over all that a user may see."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import F

from evaluation.models import FIGURES, Result
from registry.models import Dataset, Role, Visitor
from studentmodels.ranking.agreement import (
    TOO_FEW_OBSERVATIONS,
    AveragePair,
    GroupAgreement,
    average_agreement,
    metric_agreement,
)
from studentmodels.ranking.leaderboard import COLUMNS, rank_models

_RANKED = ("kcs", "observations", "students", "parameters", "fingerprint")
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

    @property
    def key(self) -> str:
        return f"{self.dataset.pk}-{self.agreement.group}"


@dataclass(frozen=True)
class Study:
    groups: list[StudiedGroup]
    average: list[AveragePair]
    simulated: bool
    """Whether the demo stands in, for want of real groups."""
    paper: Paper = Paper()

    @property
    def disagreements(self) -> int:
        return sum(not group.agreement.same_pick for group in self.groups)


def study(user: Visitor) -> Study:
    """The demo counts only while no real group does."""
    datasets = Dataset.objects.visible_to(user, Role.PUBLIC)
    results = Result.objects.afm().filter(
        kc_model__dataset__in=datasets, observations__gt=TOO_FEW_OBSERVATIONS
    )
    rows = defaultdict(list)
    named = {"name": F("kc_model__name"), "dataset": F("kc_model__dataset")}
    for row in results.values(*_MERITS, *_RANKED, "kc_model", "notes", **named):
        rows[row.pop("dataset")].append({"id": row.pop("kc_model"), **row})
    listed = list(datasets.only("name", "lineage").order_by("pk"))
    groups = [
        StudiedGroup(dataset, agreement)
        for dataset in listed
        for agreement in metric_agreement(rank_models(rows[dataset.pk]))
    ]
    demos = _demos_and_their_samples(listed)
    real = [group for group in groups if group.dataset.pk not in demos]
    studied = real or groups
    return Study(
        studied, average_agreement([group.agreement for group in studied]), bool(groups) and not real
    )


def _demos_and_their_samples(datasets: list[Dataset]) -> set[int]:
    demos = set(Dataset.objects.filter(is_demo=True).values_list("pk", flat=True))
    return demos | {
        dataset.pk for dataset in datasets if dataset.lineage and dataset.lineage[0]["id"] in demos
    }
