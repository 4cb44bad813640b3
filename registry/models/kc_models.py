"""KC models, and the uploads that brought them."""

from typing import Self

from django.db import models

from jobs.models import Job
from registry.models.datasets import LONGEST_DESCRIPTION, LONGEST_NAME, Dataset, Role, Version, Visitor
from studentmodels.ranking.earned import FOUND_BY_SEARCH


class KCModelUpload(models.Model):
    """A file of KC models, or a copying of some from another dataset, which has no `file`.

    A file that came during the log's import is read by a job afterwards.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="kc_model_uploads")
    file = models.FileField(blank=True)
    file_name = models.CharField(max_length=LONGEST_NAME)
    kind = models.CharField(blank=True, max_length=20, help_text="Of file, if the uploader chose one.")
    kc_separator = models.CharField(blank=True, max_length=4, help_text="If the uploader chose one.")
    sheet = models.CharField(blank=True, max_length=LONGEST_NAME, help_text="If the uploader chose one.")
    encoding = models.CharField(blank=True, max_length=LONGEST_NAME, help_text="If the uploader chose one.")
    description = models.TextField(blank=True, max_length=LONGEST_DESCRIPTION)
    author = models.CharField(blank=True, max_length=LONGEST_NAME)
    created_at = models.DateTimeField(auto_now_add=True)
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="kc_model_upload")
    report = models.JSONField(null=True, help_text="The fields of an `ImportReport`, once it is read.")
    unmatched_count = models.PositiveIntegerField(default=0, help_text="Rows that match no step.")
    unmatched_rows = models.JSONField(default=list, help_text="The first of them.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.file_name

    @property
    def version_id(self) -> int | None:
        """The version that its KC models were added to."""
        return self.kc_models.values_list("version", flat=True).first()


class KCModelQuerySet(models.QuerySet):
    def visible_to(self, user: Visitor, least: Role = Role.EDITOR) -> Self:
        is_shown = models.Q(version__is_shown=True) | models.Q(dataset__in=Dataset.objects.visible_to(user))
        return self.filter(is_shown, dataset__in=Dataset.objects.visible_to(user, least))


class KCModel(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="all_kc_models")
    version = models.ForeignKey(
        Version, models.CASCADE, related_name="kc_models", help_text="Whose steps or rows it gives KCs to."
    )
    upload = models.ForeignKey(
        KCModelUpload, models.RESTRICT, null=True, related_name="kc_models", help_text="Null if from the log."
    )
    parent = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="children", help_text="The model that was edited."
    )
    carried_from = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+", help_text="Itself, in the version before."
    )
    is_carried = models.BooleanField(default=False, help_text="Whether it was, even if that is deleted.")
    column = models.CharField(
        blank=True, max_length=LONGEST_NAME, help_text="Its name in the log's files, if it came with them."
    )
    name = models.CharField(max_length=LONGEST_NAME)
    description = models.TextField(blank=True, max_length=LONGEST_DESCRIPTION)
    author = models.CharField(blank=True, max_length=LONGEST_NAME)
    matched_steps = models.PositiveIntegerField(
        null=True, help_text="Steps with a KC, unless it came with the log."
    )
    found_by_search = models.BooleanField(
        default=False, help_text="Whether a search chose this model, or one that it was made from."
    )
    search_record = models.JSONField(
        null=True, help_text="From the search that added it: its `id`, the `moves` in words, and `methods`."
    )
    text_methods = models.TextField(blank=True, help_text="How it was made from the steps' text, if it was.")
    quotes_text = models.BooleanField(
        default=False,
        help_text="Whether its KCs' names may be words of the text, which the public cannot see.",
    )
    file = models.FileField()
    created_at = models.DateTimeField(auto_now_add=True)

    objects = KCModelQuerySet.as_manager()

    INHERITED = ("description", "author", "text_methods", "quotes_text")
    """The fields that its copy keeps in a later version, a new reading of the log, or a sample."""

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["version", "name"], name="one_kc_model_per_name")]

    def __str__(self) -> str:
        return self.name

    def inherit_from(self, source: "KCModel") -> Self:
        for field in self.INHERITED:
            setattr(self, field, getattr(source, field))
        return self

    @property
    def made_from_text(self) -> bool:
        return bool(self.text_methods)

    @property
    def shown_description(self) -> str:
        return self.dataset.shown_description(self.description)

    @property
    def file_stem(self) -> str:
        """What its downloads are named after, short enough that the mark is never cut off."""
        return f"{self.name[:80]} {FOUND_BY_SEARCH}" if self.found_by_search else self.name


class FoundPartition(models.Model):
    """How a found model groups the steps. It outlives the model, so that an upload of it is known again."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    kcs = models.PositiveIntegerField(help_text="Spares working out the signature of most uploads.")
    signature = models.CharField(max_length=64, help_text="From `partition_signature`.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["signature", "dataset"], name="one_found_partition")]

    def __str__(self) -> str:
        return f"Found partition of {self.dataset}"
