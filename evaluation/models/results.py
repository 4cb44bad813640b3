from dataclasses import fields

from django.db import models

from jobs.models import Job
from registry.models import KCModel
from studentmodels.figures import Figures

FIGURES = [field.name for field in fields(Figures) if field.name != "name"]
"""The columns of `Result` that hold `Figures`. The name is the KC model's, and can change."""


class Fit(models.Model):
    """The job that evaluates a KC model."""

    kc_model = models.OneToOneField(KCModel, models.CASCADE, related_name="fit")
    job = models.OneToOneField(Job, models.PROTECT, related_name="fit")

    def __str__(self) -> str:
        return f"Fit of {self.kc_model}"


class Result(models.Model):
    """A KC model's figures. `studentmodels.leaderboard.COLUMNS` explains them."""

    kc_model = models.OneToOneField(KCModel, models.CASCADE, related_name="result")

    kcs = models.PositiveIntegerField()
    observations = models.PositiveBigIntegerField()
    students = models.PositiveIntegerField()
    parameters = models.PositiveIntegerField()
    log_likelihood = models.FloatField()
    plain_log_likelihood = models.FloatField()
    aic = models.FloatField()
    bic = models.FloatField()
    aicc = models.FloatField(null=True)
    rmse_student = models.FloatField(null=True)
    rmse_item = models.FloatField(null=True)
    rmse_unstratified = models.FloatField(null=True)
    rmse_student_step = models.FloatField(null=True)
    trained_student = models.PositiveBigIntegerField(null=True)
    trained_item = models.PositiveBigIntegerField(null=True)
    trained_unstratified = models.PositiveBigIntegerField(null=True)
    trained_student_step = models.PositiveBigIntegerField(null=True)
    rows_without_kc = models.PositiveBigIntegerField()
    converged = models.BooleanField()

    seed = models.BigIntegerField(help_text="Deals the folds.")
    fingerprint = models.CharField(max_length=64, help_text="Equal for models that cover the same rows.")
    notes = models.JSONField(help_text="By field: why a figure is absent, or what to know about it.")
    version = models.CharField(max_length=50, help_text="The version of KCBoard that computed the figures.")
    estimates_file = models.FileField()
    comparisons = models.JSONField(
        default=dict, help_text="By scheme: the best's estimates file, then the `Difference` from it, if any."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Result of {self.kc_model}"
