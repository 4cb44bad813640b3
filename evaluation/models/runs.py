from typing import Any, Self

from django.db import models
from django.urls import reverse

from jobs.models import Job
from registry.models import LONGEST_DESCRIPTION, LONGEST_NAME, Dataset, KCModel, Version
from studentmodels.fitting.figures import EXTERNAL, Figures
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.models import label_of

_COLUMNS = ("statistical_model", "fingerprint", "observations", "students")
"""The figures that queries choose by."""


class WantedBoard(models.Model):
    """A student model, besides AFM, with which each new KC model of the dataset is fitted."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="wanted_boards")
    statistical_model = models.CharField(max_length=20)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["dataset", "statistical_model"], name="one_board_each")
        ]

    def __str__(self) -> str:
        return f"{self.statistical_model} board of {self.dataset}"


class RunQuerySet(models.QuerySet["Run"]):
    def finished(self) -> Self:
        return self.filter(finished_at__isnull=False)

    def external(self) -> Self:
        return self.filter(statistical_model=EXTERNAL)

    def without_kcs(self) -> Self:
        """Those of student models that need no KC model. Each set of rows has its own."""
        return self.filter(kc_model=None).exclude(statistical_model=EXTERNAL)

    def with_known_rows(self) -> Self:
        """Those whose rows can be found again: a KC model's, or all that are graded."""
        covers_all = models.Q(statistical_model=EXTERNAL, other_figures__rows_without_kc=0)
        return self.filter(models.Q(kc_model__isnull=False) | models.Q(rows_of__isnull=False) | covers_all)


class Run(models.Model):
    """A student model on a version of a dataset, or predictions that were made elsewhere and uploaded."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="all_runs")
    version = models.ForeignKey(Version, models.CASCADE, related_name="runs")
    statistical_model = models.CharField(max_length=20)
    kc_model = models.ForeignKey(KCModel, models.CASCADE, null=True, related_name="runs")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="run")

    finished_at = models.DateTimeField(null=True)
    fingerprint = models.CharField(max_length=64, blank=True, help_text="Equal for runs on the same rows.")
    observations = models.PositiveBigIntegerField(null=True)
    students = models.PositiveIntegerField(null=True)
    other_figures = models.JSONField(default=dict, help_text="The rest of `Figures`, with scores by scheme.")
    estimates_file = models.FileField(blank=True)
    comparisons = models.JSONField(
        default=dict,
        help_text="By board and scheme: the best's estimates file, then the `Difference` from it, if any.",
    )

    # Only an external analysis has these.
    name = models.CharField(max_length=LONGEST_NAME, blank=True)
    description = models.TextField(max_length=LONGEST_DESCRIPTION, blank=True)
    author = models.CharField(max_length=LONGEST_NAME, blank=True)
    file = models.FileField(blank=True)
    file_name = models.CharField(max_length=LONGEST_NAME, blank=True)
    rows_of = models.ForeignKey(
        KCModel,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The KC model whose rows it covers. Null for all graded rows, or once that is deleted.",
    )

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["kc_model", "statistical_model"], name="one_run_for_a_kc_model"),
            models.UniqueConstraint(
                fields=["version", "fingerprint", "statistical_model"],
                condition=models.Q(kc_model=None) & ~models.Q(statistical_model=EXTERNAL),
                name="one_run_for_a_set_of_rows",
            ),
        ]

    def __str__(self) -> str:
        return self.kc_model.name if self.kc_model else self.name or self.label

    def get_absolute_url(self) -> str:
        return reverse("external-analysis-detail" if self.is_external else "run-detail", args=[self.pk])

    @property
    def is_external(self) -> bool:
        return self.statistical_model == EXTERNAL

    @property
    def label(self) -> str:
        """Of its student model."""
        return label_of(self.statistical_model)

    @property
    def lacks_schemes(self) -> bool:
        """Whether it was computed before one of today's schemes existed."""
        return bool(self.finished_at) and not self.other_figures["scores"].keys() >= SCHEMES.keys()

    @property
    def figures(self) -> Figures:
        found = bool(self.kc_model and self.kc_model.found_by_search)
        columns = {name: getattr(self, name) for name in _COLUMNS}
        return Figures.from_stored(self.other_figures | columns, name=str(self), found_by_search=found)

    def shown_row(self, dataset: Dataset) -> dict[str, Any]:
        """Its figures, for the user for whom the dataset was found."""
        return self.figures.as_row() | {"fingerprint": dataset.shown_fingerprint(self.fingerprint)}

    @staticmethod
    def fields_for(figures: Figures) -> dict[str, Any]:
        stored = figures.as_stored()
        return {name: stored.pop(name) for name in _COLUMNS} | {"other_figures": stored}
