from django.db import models

from evaluation.models.analyses import Analysis


class EloStudy(Analysis):
    """A comparison of Elo variants. Its results refer to no KC model's row, so they outlive any."""

    settings = models.JSONField(help_text="`EloSettings` as requested. The summary has them as resolved.")
    kc_model_ids = models.JSONField(default=dict, help_text="By the names in `settings`, which may change.")
    summary = models.JSONField(null=True, help_text="Null until the job is done.")
    difficulties_file = models.FileField(blank=True)
    skills_file = models.FileField(blank=True)
    version = models.CharField(blank=True, max_length=50, help_text="Of the KCBoard that computed it.")

    def __str__(self) -> str:
        return f"Elo study {self.pk}"
