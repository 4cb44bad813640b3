from typing import Any

from django.db import models
from django.db.models.fields.files import FieldFile
from django.urls import reverse

from jobs.models import Job
from registry.models import Dataset, KCModel, Version


class Analysis(models.Model):
    """Stored background work on a dataset, such as a search. Deleting it takes its job and files."""

    kind = models.CharField(max_length=50, help_text="The `name` of a registered `Kind`.")
    number = models.PositiveBigIntegerField(
        help_text="Its id in links and the API. Each kind counts its own."
    )
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="all_analyses")
    version = models.ForeignKey(Version, models.CASCADE, related_name="analyses")
    job = models.OneToOneField(Job, models.PROTECT, related_name="analysis")
    created_at = models.DateTimeField(auto_now_add=True)

    settings = models.JSONField(help_text="The fields of its kind's dataclass, as requested.")
    kc_model_ids = models.JSONField(default=dict, help_text="By the names in `settings`, which may change.")
    subjects = models.ManyToManyField(
        KCModel, related_name="analyses", help_text="It is deleted with any of these. It outlives all others."
    )
    stop_requested = models.BooleanField(default=False)
    best_so_far = models.JSONField(null=True, help_text="A few figures, shown while the job runs.")
    summary = models.JSONField(null=True, help_text="Null until the job is done.")
    release = models.CharField(blank=True, max_length=50, help_text="Of the KCBoard that computed it.")

    class Meta:
        ordering = ["-number"]
        verbose_name_plural = "analyses"
        constraints = [models.UniqueConstraint(fields=["kind", "number"], name="one_analysis_per_number")]

    def __str__(self) -> str:
        return f"{self.kind} {self.number}"

    def get_absolute_url(self) -> str:
        return reverse(f"{self.kind}-detail", args=[self.number])

    @property
    def error(self) -> str:
        return self.dataset.error_of(self.job)

    @property
    def shown_best(self) -> dict[str, Any] | None:
        """`best_so_far`, if its `students` are enough for the reader."""
        best = self.best_so_far
        return best if best and best.get("students", 1) >= self.dataset.fewest_students else None

    def file(self, name: str) -> FieldFile:
        return self.files.get(name=name).file


class AnalysisFile(models.Model):
    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="files")
    name = models.CharField(max_length=50)
    file = models.FileField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["analysis", "name"], name="one_file_per_name")]

    def __str__(self) -> str:
        return f"{self.name} of {self.analysis}"


class AnalysisCounter(models.Model):
    """The last number that a kind gave out. If one were given again, old links would lead elsewhere."""

    kind = models.CharField(max_length=50, primary_key=True)
    last = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.kind}: {self.last}"
