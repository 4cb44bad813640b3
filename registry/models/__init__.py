from registry.models.datasets import (
    AWAITING_COLUMNS,
    LONGEST_DESCRIPTION,
    LONGEST_NAME,
    Dataset,
    DatasetQuerySet,
    Role,
    Share,
    StepIds,
    Version,
    VersionUpload,
    Visitor,
    new_secret,
)
from registry.models.kc_models import FoundPartition, KCModel, KCModelUpload
from registry.models.requests import Credential, Submission, Usage

__all__ = [
    "AWAITING_COLUMNS",
    "LONGEST_DESCRIPTION",
    "LONGEST_NAME",
    "Credential",
    "Dataset",
    "DatasetQuerySet",
    "FoundPartition",
    "KCModel",
    "KCModelUpload",
    "Role",
    "Share",
    "StepIds",
    "Submission",
    "Usage",
    "Version",
    "VersionUpload",
    "Visitor",
    "new_secret",
]
