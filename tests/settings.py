"""The real settings, on a data folder that is thrown away. The type checker uses them too."""

import atexit
import os
import shutil
import tempfile

os.environ["KCBOARD_DATA_DIR"] = tempfile.mkdtemp(prefix="kcboard-tests-")
for _name in ("CELERY_BROKER_URL", "KCBOARD_S3_BUCKET"):
    os.environ.pop(_name, None)
atexit.register(shutil.rmtree, os.environ["KCBOARD_DATA_DIR"], ignore_errors=True)

from kcboard.settings import *  # noqa: E402, F403
from kcboard.settings import DATA_DIR, DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in real use: threads cannot share a database in memory without locking each other out.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # The real one is slow on purpose.
JOB_LEASE_SECONDS = 3600  # A test that needs a lease to end changes its row.
PUBLIC_CURVES_PER_MINUTE = 1_000_000  # Tests of access ask for very many.
