from django.db import models

from jobs.models import Job
from registry.models import Dataset


class Analysis(models.Model):
    """Work on a dataset that runs as a job and has a page of its own. Deleting it takes its job and files."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="%(class)s_set")
    job = models.OneToOneField(Job, models.PROTECT, related_name="%(class)s")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["-pk"]

    @property
    def error(self) -> str:
        return self.dataset.error_of(self.job)
