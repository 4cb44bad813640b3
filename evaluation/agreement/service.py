"""The study of whether metrics agree, over all that a user may see."""

from collections import defaultdict
from dataclasses import dataclass

from evaluation.models import Run
from registry.models import Dataset, Role, Visitor
from studentmodels import InputError
from studentmodels.fitting.figures import EXTERNAL
from studentmodels.models import AFM, student_model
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
from studentmodels.ranking.leaderboard import Row, rank_models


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


def study(user: Visitor, statistical_model: str = AFM.name) -> Study:
    """The demo counts only while no real group does."""
    traits = student_model(statistical_model).traits
    if not traits.likelihood or traits.kcs == "unused":
        raise InputError(
            f"The study follows the KC models that AIC and BIC pick, and {traits.label} picks none."
        )
    visible = Dataset.objects.visible_to(user, Role.PUBLIC)
    listed = list(visible.select_related("version").defer("version__report").order_by("pk"))
    rows = _board_rows(listed, statistical_model)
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


def _board_rows(datasets: list[Dataset], statistical_model: str) -> dict[int, list[Row]]:
    """By dataset. Rows that the study leaves out are here too, so groups get the leaderboard's numbers."""
    runs = Run.objects.filter(
        version__in=[dataset.version_id for dataset in datasets],
        statistical_model__in=[statistical_model, EXTERNAL],
        observations__gt=TOO_FEW_OBSERVATIONS,
    )
    rows = defaultdict(list)
    for run in runs.select_related("kc_model").defer("comparisons"):
        rows[run.dataset_id].append(run.figures.as_row() | {"id": run.kc_model_id})
    return rows


def _demos_and_their_samples(datasets: list[Dataset]) -> set[int]:
    demos = set(Dataset.objects.filter(is_demo=True).values_list("pk", flat=True))
    return demos | {
        dataset.pk for dataset in datasets if dataset.lineage and dataset.lineage[0]["id"] in demos
    }
