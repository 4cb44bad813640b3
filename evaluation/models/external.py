from django.db import models

from evaluation.models.results import StoredFigures
from registry.models import LONGEST_DESCRIPTION, LONGEST_NAME, Dataset, KCModel


class ExternalAnalysis(StoredFigures):
    """Held-out predictions that were made elsewhere, with their scores."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="external_analyses")
    name = models.CharField(max_length=LONGEST_NAME)
    description = models.TextField(max_length=LONGEST_DESCRIPTION, blank=True)
    author = models.CharField(max_length=LONGEST_NAME, blank=True)
    kc_model = models.ForeignKey(
        KCModel,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The KC model whose rows it covers. Null for all graded rows, or once that is deleted.",
    )
    file = models.FileField()
    file_name = models.CharField(max_length=LONGEST_NAME)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name
