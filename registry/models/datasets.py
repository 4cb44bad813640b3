"""Datasets, their versions, and who may see them."""

import hmac
import re
import secrets
from typing import TYPE_CHECKING, Any, Self

from django.conf import settings
from django.contrib.auth.models import AbstractBaseUser, AnonymousUser
from django.db import models
from django.db.models.functions import Coalesce

from jobs.models import Job
from studentmodels.data.small_groups import FEWEST_SHOWN

if TYPE_CHECKING:
    from registry.models.kc_models import KCModel

Visitor = AbstractBaseUser | AnonymousUser

LONGEST_NAME = 255
LONGEST_DESCRIPTION = 10_000
AWAITING_COLUMNS = "awaiting_columns"  # The error code of an import that needs to be told the columns.
_LISTED_EDITS = re.compile(
    r":?\s*^\d+\. (Split|Merged|Renamed|Made|Added|Removed) .*", re.MULTILINE | re.DOTALL
)


def new_secret() -> str:
    return secrets.token_hex(32)


class Role(models.IntegerChoices):
    """What someone is to a dataset. Each may do all that the ones before it may."""

    PUBLIC = 1, "public"
    VIEWER = 2, "viewer"
    EDITOR = 3, "editor"
    OWNER = 4, "owner"


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def visible_to(self, user: Visitor, least: Role = Role.EDITOR) -> Self:
        """The one rule of who sees what: datasets where the user is at least `least`. Sets their `role`."""
        role: Any = models.Case(models.When(published=True, then=Role.PUBLIC.value), default=0)
        if user.is_authenticated:
            shared = Share.objects.filter(dataset=models.OuterRef("pk"), user=user.pk).values("role")
            role = models.Case(
                models.When(owner=user.pk, then=Role.OWNER.value),
                default=Coalesce(models.Subquery(shared), role),
                output_field=models.IntegerField(),
            )
        return self.annotate(role=role).filter(role__gte=least)

    def matching(self, search: str) -> Self:
        """Those with each word in the name, description or citation."""
        found = self
        # Unlike `icontains`, `iregex` ignores the case of letters beyond ASCII on SQLite too.
        for word in map(re.escape, search.split()):
            found = found.filter(
                models.Q(name__iregex=word)
                | models.Q(description__iregex=word)
                | models.Q(citation__iregex=word)
            )
        return found

    def with_details(self) -> Self:
        """Fetches the status, the owner and the version in the same query."""
        return self.select_related("job", "owner", "version")

    def for_listing(self) -> Self:
        """The newest first, with their details and `kc_model_count` in one query."""
        counted = models.Count("version__kc_models")
        return self.with_details().annotate(counted_kc_models=counted).order_by("-pk")


class Dataset(models.Model):
    """An uploaded log, with its name and who may see it. Its rows are in a `Version`."""

    class Status(models.TextChoices):
        IMPORTING = "importing"
        READY = "ready"
        FAILED = "failed"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="datasets")
    name = models.CharField(max_length=LONGEST_NAME)
    description = models.TextField(blank=True, max_length=LONGEST_DESCRIPTION)
    citation = models.TextField(blank=True, max_length=LONGEST_DESCRIPTION, help_text="How to cite the data.")
    is_demo = models.BooleanField(default=False, help_text="Whether this is the simulated demo.")
    published = models.BooleanField(default=False, help_text="Whether anyone may see its board and curves.")
    sharing_notice = models.TextField(blank=True, help_text="For the owner: what KCBoard withdrew, and why.")
    secret = models.CharField(
        max_length=64, default=new_secret, help_text="Keys the fingerprints that it shows."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    job = models.OneToOneField(Job, models.PROTECT, related_name="dataset")

    file = models.FileField(blank=True, help_text="The upload, as it came.")
    file_name = models.CharField(max_length=LONGEST_NAME)
    file_size = models.PositiveBigIntegerField(help_text="In bytes.")
    checksum = models.CharField(
        max_length=64, blank=True, help_text="SHA-256 of the upload; a sample's parent's."
    )
    mapping = models.JSONField(default=dict, help_text="The `ColumnMapping` that the upload is read with.")
    earlier_reading = models.OneToOneField(
        "self",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="What it held before it was mapped again.",
    )

    # A sample has no upload, but its own copy of the rows, so it outlives its parent.
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="samples")
    filters = models.JSONField(null=True, help_text="What a sample keeps of its parent; otherwise null.")
    lineage = models.JSONField(
        default=list, help_text="The `id` and `filters` of each ancestor, oldest first, even once deleted."
    )

    version = models.OneToOneField(
        "Version", models.SET_NULL, null=True, related_name="+", help_text="The current one, once imported."
    )

    last_version_number = models.PositiveIntegerField(
        default=1, help_text="A deleted version's number is not given again, or old links would mislead."
    )
    ignored_kc_columns = models.JSONField(
        default=list, help_text="The log's KC models that were deleted, which later files do not bring back."
    )

    objects = DatasetQuerySet.as_manager()

    counted_kc_models: int | None = None
    is_earlier = False
    """Whether the reader went back from the newest version that they may see."""
    _role: int = Role.PUBLIC
    _shows_another_version = False

    def __str__(self) -> str:
        return self.name

    @property
    def role(self) -> int:
        """The role of the user who was given to `visible_to`. After any other query, it is `PUBLIC`."""
        return self._role

    @role.setter
    def role(self, role: int) -> None:
        # Here, so that no way of finding a dataset gives a viewer a version that is held back.
        self._role = role
        if not self.can_edit and self.version and not self.version.is_shown:
            self.showing(self.visible_versions.latest("number"))

    def showing(self, version: "Version") -> Self:
        """Makes this object, which must then not be saved, stand for that version of the dataset."""
        self._shows_another_version |= version.pk != self.version_id
        self.version = version
        return self

    @property
    def visible_versions(self) -> "models.QuerySet[Version]":
        """The oldest first."""
        versions = self.versions.order_by("number")
        return versions if self.can_edit else versions.filter(is_shown=True)

    @property
    def kc_models(self) -> "models.QuerySet[KCModel]":
        """Only those of the version that it shows. The same goes for `runs` and `analyses`."""
        return self._of_version(self.all_kc_models)

    @property
    def runs(self) -> Any:
        return self._of_version(self.all_runs)

    @property
    def analyses(self) -> "models.QuerySet[Any]":
        return self._of_version(self.all_analyses)

    def _of_version(self, parts: Any) -> Any:
        return parts.filter(version=self.version_id) if self.version_id else parts.all()

    @property
    def kc_model_count(self) -> int:
        if self.counted_kc_models is None or self._shows_another_version:
            return self.kc_models.count()
        return self.counted_kc_models

    @property
    def version_query(self) -> str:
        """`version=N`, which keeps a link on the earlier version that is being read. Otherwise empty."""
        return f"version={self.version.number}" if self.is_earlier and self.version else ""

    @property
    def at(self) -> str:
        """`version_query`, for an address that has no query."""
        return self.version_query and f"?{self.version_query}"

    @property
    def and_at(self) -> str:
        """`version_query`, for an address that has one."""
        return self.version_query and f"&{self.version_query}"

    @property
    def has_audience(self) -> bool:
        """Whether anyone sees it who does not edit it."""
        return self.published or self.shares.filter(role=Role.VIEWER).exists()

    @property
    def status(self) -> Status:
        if self.job.state in Job.UNFINISHED:
            return self.Status.IMPORTING
        return self.Status.READY if self.job.state == Job.State.DONE else self.Status.FAILED

    @property
    def error(self) -> str:
        return self.error_of(self.job)

    @property
    def awaits_columns(self) -> bool:
        return self.can_edit and self.job.error_code == AWAITING_COLUMNS

    @property
    def rows(self) -> int | None:
        """The version's, as are `students`, `steps` and `report`. None until the log is imported."""
        return self.version.rows if self.version else None

    @property
    def students(self) -> int | None:
        return self.version.students if self.version else None

    @property
    def steps(self) -> int | None:
        return self.version.steps if self.version else None

    @property
    def report(self) -> dict[str, Any] | None:
        return self.version.report if self.version else None

    @property
    def rows_left_out(self) -> int:
        """How many of the uploaded file's rows were not imported."""
        return sum((self.report or {}).get("left_out", {}).values())

    @property
    def ungraded_rows(self) -> int:
        return (self.report or {}).get("ungraded", 0)

    @property
    def role_name(self) -> str:
        return Role(self.role).label

    @property
    def can_view(self) -> bool:
        return self.role >= Role.VIEWER

    @property
    def can_edit(self) -> bool:
        return self.role >= Role.EDITOR

    @property
    def can_change(self) -> bool:
        """An earlier version stays as it is, so that links to it stay true."""
        return self.can_edit and not self.is_earlier

    @property
    def is_own(self) -> bool:
        return self.role == Role.OWNER

    @property
    def fewest_students(self) -> int:
        """How many students a figure, or the name of a step or KC, must rest on for this user to see it."""
        return 1 if self.can_edit else FEWEST_SHOWN

    @property
    def shown_checksum(self) -> str | None:
        """Only for editors: someone could guess a small log's answers until the hash matched."""
        of_version = self.version.checksum if self.version else ""
        return of_version or self.checksum if self.can_edit else None

    def shown_fingerprint(self, fingerprint: str) -> str:
        """Below editor, this hash of the outcomes is keyed with a secret, so no guess can be checked."""
        if self.can_edit:
            return fingerprint
        return hmac.new(self.secret.encode(), fingerprint.encode(), "sha256").hexdigest()

    def shown_description(self, of_kc_model: str) -> str:
        """Below editor, without the list of edits at its end, which may name a KC that few students met."""
        return of_kc_model if self.can_edit else _LISTED_EDITS.sub("", of_kc_model)

    def error_of(self, job: Job) -> str:
        """The job's error. Only editors get its words, since they may quote the log."""
        return job.error if self.can_edit or not job.error else "Only editors can see the cause."


class Version(models.Model):
    """A dataset's rows as one import stored them. They never change, so whatever rests on them stays true."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField(help_text="From 1, within the dataset.")
    rows_file = models.FileField()
    steps_file = models.FileField()
    students_file = models.FileField()
    texts_file = models.FileField(blank=True, help_text="Of the steps. Adding texts stores a new file.")
    texts_report = models.JSONField(null=True, help_text="The `ImportReport` of the texts last added.")
    rows = models.PositiveBigIntegerField(help_text="Student-step rows, graded or not.")
    students = models.PositiveIntegerField()
    steps = models.PositiveIntegerField()
    report = models.JSONField(help_text="The fields of an `ImportReport`.")
    checksum = models.CharField(
        max_length=64, blank=True, help_text="SHA-256 of the file that was added. Empty for the first."
    )
    is_shown = models.BooleanField(
        default=True, help_text="Below editor. Not if it differs from a shown one by only a few students."
    )
    was_seen = models.BooleanField(default=False, help_text="Whether it has ever had viewers or a public.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"Version {self.number} of {self.dataset}"


class VersionUpload(models.Model):
    """A file that is added to a dataset. A job makes the next version from it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="version_uploads")
    file = models.FileField()
    file_name = models.CharField(max_length=LONGEST_NAME)
    mode = models.CharField(max_length=20, help_text="As `append_log` takes it, like `overlap`.")
    overlap = models.CharField(max_length=20, blank=True)
    job = models.OneToOneField(Job, models.PROTECT, related_name="version_upload")
    version = models.OneToOneField(
        Version, models.CASCADE, null=True, related_name="upload", help_text="Once it is imported."
    )

    def __str__(self) -> str:
        return self.file_name


class Share(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="shares")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    role = models.IntegerField(choices=[(role.value, role.label) for role in (Role.VIEWER, Role.EDITOR)])

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_share_for_a_user")]

    def __str__(self) -> str:
        return f"{self.user} as {self.get_role_display()} of {self.dataset}"


class StepIds(models.Model):
    """DataShop's Step IDs as KC model files supplied them. A row, since a version's files never change."""

    version = models.OneToOneField(Version, models.CASCADE, primary_key=True, related_name="+")
    ids = models.JSONField(help_text="For each step in order, its ID or null.")

    def __str__(self) -> str:
        return f"Step IDs of {self.version}"
