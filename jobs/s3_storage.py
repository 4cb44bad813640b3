"""Stored files as private objects in an S3 bucket. Only the `s3` extra has the libraries for this."""

import random
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NoReturn

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, PartialCredentialsError
from django.conf import settings
from django.core.files import File
from s3transfer.exceptions import RetriesExceededError
from storages.backends import s3

from jobs.outages import is_about_a_certificate
from jobs.storage import LARGEST_IN_MEMORY, StorageError, StorageOutageError

_SILENT_SECONDS = 10
_BUSY_STATUSES = (429, 503)
_PAUSES_WHEN_BUSY = (0.5, 1, 2)
_BUSY = "The file storage (S3) is busy. Try again in a minute."
_UNTRUSTED = (
    "The certificate of the file storage (S3) was refused. Check that it is valid for the host in "
    "KCBOARD_S3_ENDPOINT, or name a private CA's file with AWS_CA_BUNDLE."
)
_UNREACHABLE = "The file storage (S3) is not answering. Try again when it is back."
_NO_BUCKET = "The file storage (S3) has no such bucket. Create it, or correct KCBOARD_S3_BUCKET."
_NO_KEYS = "The file storage (S3) needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
_REFUSED = (
    "The file storage (S3) refused the request ({}). Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, "
    "KCBOARD_S3_REGION, and the bucket's policy and quota."
)


class S3Storage(s3.S3Storage):
    """A missing file is a `FileNotFoundError`, and any other outage with S3 a `StorageError`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(
            client_config=Config(
                connect_timeout=5,
                read_timeout=_SILENT_SECONDS,
                retries={"mode": "standard", "total_max_attempts": 2},
                # Checksums would come in aws-chunked bodies, which some servers refuse and some store as
                # they come. Without them, each body is signed with its SHA-256.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
            transfer_config=TransferConfig(max_concurrency=4, preferred_transfer_client="classic"),
            object_parameters={"ContentType": "application/octet-stream"},  # Not the uploader's.
            **options,
        )
        self._has_bucket, self._outage = False, ""
        self._probing = threading.Lock()

    def check(self) -> None:
        """While S3 is down, one caller at a time waits for it. Otherwise it would hold every web thread."""
        is_probe = self._probing.acquire(blocking=False)
        try:
            if (outage := self._outage) and not is_probe:
                raise StorageOutageError(outage)
            with self._explained(missing=StorageError(_NO_BUCKET)):
                self.bucket.meta.client.head_bucket(Bucket=self.bucket_name)
            self._has_bucket, self._outage = True, ""
        finally:
            if is_probe:
                self._probing.release()

    def download(self, name: str, target: IO[bytes]) -> None:
        with self._reaching(name):
            self.bucket.download_fileobj(name, target, Config=self.transfer_config)

    def delete(self, name: str) -> None:
        with self._reaching(name):
            # A process that was killed while it wrote has left parts, which no listing of objects shows.
            for unfinished in self.bucket.multipart_uploads.filter(Prefix=name):
                if unfinished.object_key == name:
                    unfinished.abort()
            super().delete(name)

    def exists(self, name: str) -> bool:
        with self._reaching(name):
            return super().exists(name)

    def url(self, name: str, *arguments: Any, **options: Any) -> NoReturn:
        raise NotImplementedError("Stored files have no URL, which would bypass the check of who is asking.")

    def _create_session(self) -> Any:
        session = super()._create_session()
        session.events.register("needs-retry.s3", _pause_if_busy)
        return session

    def _open(self, name: str, mode: str = "rb") -> File:
        # Download it all now, so that S3 cannot fail in the middle of a reader or a response.
        folder = str(settings.FILE_UPLOAD_TEMP_DIR)
        copy = tempfile.SpooledTemporaryFile(LARGEST_IN_MEMORY, dir=folder)  # noqa: SIM115
        try:
            self.download(name, copy)
        except BaseException:
            copy.close()
            raise
        copy.seek(0)
        return File(copy, name)

    def _save(self, name: str, content: File) -> str:
        with self._reaching(name):
            return super()._save(name, content)

    @contextmanager
    def _reaching(self, name: str) -> Iterator[None]:
        # Some servers create a mistyped bucket, and all say of it what they say of a missing object.
        if self._outage or not self._has_bucket:
            self.check()
        try:
            with self._explained(missing=FileNotFoundError(name)):
                yield
        except FileNotFoundError:
            self.check()
            raise

    @contextmanager
    def _explained(self, missing: OSError) -> Iterator[None]:
        try:
            yield
        except (NoCredentialsError, PartialCredentialsError) as error:
            raise StorageError(_NO_KEYS) from error
        except (ClientError, BotoCoreError, RetriesExceededError) as error:
            outage = _UNTRUSTED if is_about_a_certificate(error) else _UNREACHABLE
            if isinstance(error, ClientError):
                status = error.response["ResponseMetadata"]["HTTPStatusCode"]
                code = error.response["Error"].get("Code")
                if status == 404:
                    raise missing from error
                if status in _BUSY_STATUSES:
                    outage = _BUSY
                elif not _may_pass(status, code):
                    raise StorageError(_REFUSED.format(code)) from error
            self._outage = outage
            raise StorageOutageError(outage) from error


def _may_pass(status: int, code: str | None) -> bool:
    # Amazon's RequestTimeout is a 400, and a 501 is a feature that the server lacks.
    return status == 408 or code == "RequestTimeout" or (status >= 500 and status != 501)


def _pause_if_busy(response: Any, attempts: int, **event: Any) -> float | None:
    """Seconds until botocore's next try. Raising its own limit would also multiply the wait for a hang."""
    if response and response[0].status_code in _BUSY_STATUSES and attempts <= len(_PAUSES_WHEN_BUSY):
        return _PAUSES_WHEN_BUSY[attempts - 1] * random.uniform(0.5, 1.5)
    return None
