from django.db import models

from evaluation.models.analyses import Analysis
from registry.models import KCModel


class SharedRefit(Analysis):
    """Two KC models, evaluated on the rows that they share. `first` is the one with the lower id."""

    first = models.ForeignKey(KCModel, models.CASCADE, related_name="+")
    second = models.ForeignKey(KCModel, models.CASCADE, related_name="+")
    figures = models.JSONField(null=True, help_text="Each model's `FIGURES`, once the job is done.")
    first_estimates_file = models.FileField(blank=True)
    second_estimates_file = models.FileField(blank=True)

    class Meta(Analysis.Meta):
        constraints = [models.UniqueConstraint(fields=["first", "second"], name="one_refit_for_a_pair")]

    def __str__(self) -> str:
        return f"Refit of {self.first} and {self.second}"
