"""The agreement study over many groups, in which every dataset has the same weight."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from studentmodels.errors import InputError
from studentmodels.ranking.agreement import CRITERIA, PAIRS, GroupAgreement
from studentmodels.ranking.leaderboard import RMSE_FIELDS


@dataclass(frozen=True)
class AveragePair:
    """Two metrics over many groups."""

    a: str
    b: str
    spearman: float | None
    pearson: float | None
    groups_correlated: int
    same_pick: float | None
    """The weighted share of `groups_picking` in which they pick the same model."""
    groups_picking: int


@dataclass(frozen=True)
class PickMatches:
    """How often each criterion's pick is the best by one RMSE, where AIC and BIC pick different models."""

    rmse: str
    groups: int
    """The number of groups that have this RMSE, and in which AIC and BIC pick different models."""
    aic: int
    bic: int
    aic_share: float | None
    """Weighted by dataset, unlike the counts."""
    bic_share: float | None


@dataclass(frozen=True)
class AveragePick:
    """The mean size of the models that a criterion prefers."""

    criterion: str
    kcs: float | None
    parameters: float | None


def average_agreement(
    groups: Sequence[GroupAgreement], datasets: Iterable[Hashable] | None = None
) -> list[AveragePair]:
    """Each pair's means over the groups that have the figure.

    `datasets` has a label for each group. Groups with the same label share the weight of one dataset.
    Without it, each group is a dataset of its own.
    """
    labels = _labels(groups, datasets)
    averages = []
    for a, b in PAIRS:
        pairs = [group.pair(a, b) for group in groups]
        averages.append(
            AveragePair(
                a,
                b,
                spearman=_mean([pair.spearman for pair in pairs], labels),
                pearson=_mean([pair.pearson for pair in pairs], labels),
                groups_correlated=sum(pair.spearman is not None for pair in pairs),
                same_pick=_mean([pair.same_pick for pair in pairs], labels),
                groups_picking=sum(pair.same_pick is not None for pair in pairs),
            )
        )
    return averages


def pick_matches(
    groups: Sequence[GroupAgreement], datasets: Iterable[Hashable] | None = None
) -> list[PickMatches]:
    """For each RMSE, how often it supports AIC's pick or BIC's. `datasets` is as in `average_agreement`."""
    labels = _labels(groups, datasets)
    matches = []
    for rmse in RMSE_FIELDS:
        aic, bic = (
            [None if group.same_pick else group.pair(criterion, rmse).same_pick for group in groups]
            for criterion in CRITERIA
        )
        contested = len(aic) - aic.count(None)
        matches.append(
            PickMatches(
                rmse, contested, aic.count(True), bic.count(True), _mean(aic, labels), _mean(bic, labels)
            )
        )
    return matches


def average_picks(
    groups: Sequence[GroupAgreement], datasets: Iterable[Hashable] | None = None
) -> list[AveragePick]:
    """The mean size of AIC's picks and of BIC's. `datasets` is as in `average_agreement`."""
    labels = _labels(groups, datasets)
    return [
        AveragePick(
            criterion,
            kcs=_mean([group.picks[criterion].kcs for group in groups], labels),
            parameters=_mean([group.picks[criterion].parameters for group in groups], labels),
        )
        for criterion in CRITERIA
    ]


def group_weights(datasets: Sequence[Hashable]) -> list[float]:
    """Each group's part of its dataset's weight, in a figure that every group has."""
    sizes = Counter(datasets)
    return [1 / sizes[label] for label in datasets]


def _labels(groups: Sequence[GroupAgreement], datasets: Iterable[Hashable] | None) -> list[Hashable]:
    labels: list[Hashable] = list(range(len(groups)) if datasets is None else datasets)
    if len(labels) != len(groups):
        raise InputError(f"`datasets` needs a label for each group: {len(groups)}, not {len(labels)}.")
    return labels


def _mean(values: Sequence[float | None], labels: Sequence[Hashable]) -> float | None:
    """The mean of the datasets' own means."""
    by_dataset = defaultdict(list)
    for label, value in zip(labels, values, strict=True):
        if value is not None:
            by_dataset[label].append(value)
    return fmean(map(fmean, by_dataset.values())) if by_dataset else None
