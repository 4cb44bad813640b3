"""What a request is checked against: credentials, rate limits, and earlier copies of itself."""

from django.conf import settings
from django.db import models


class Credential(models.Model):
    """A random secret that stands for a user. Only its hash is stored."""

    class Kind(models.TextChoices):
        API_TOKEN = "api-token"
        SIGN_IN = "sign-in"
        SIGN_IN_ONCE = "sign-in-once"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=100, blank=True, help_text="What an API token is for.")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.kind} of {self.user}"


class Usage(models.Model):
    """One use of something that has a rate limit."""

    subject = models.CharField(max_length=64, db_index=True, help_text="A hash of who used what.")
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Use until {self.expires_at}"


class Submission(models.Model):
    """A request that must act once: under way, or with the answer that its repeats get."""

    digest = models.CharField(max_length=64, unique=True, help_text="A hash of what its repeats share.")
    browser = models.CharField(max_length=64, blank=True, help_text="A hash of a form's session.")
    answer = models.BinaryField(null=True, help_text="Encrypted. Null while the request is under way.")
    created_at = models.DateTimeField(auto_now_add=True)
    answered_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["browser"], name="submissions_of_a_browser")]

    def __str__(self) -> str:
        return f"Submission at {self.created_at}"
