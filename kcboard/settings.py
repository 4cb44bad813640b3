"""Every environment variable read here is described in docs/server/running.md."""

import hashlib
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from jobs import QUEUES, QUICK_QUEUE
from kcboard import data_folder
from kcboard import environment as env
from kcboard.limits import limits_from_environment
from studentmodels.errors import InputError

DATA_DIR = data_folder.prepare(Path(env.text("KCBOARD_DATA_DIR") or user_data_path("kcboard", False)))
DEBUG = env.flag("KCBOARD_DEBUG")
SECRET_KEY = env.text("KCBOARD_SECRET_KEY") or data_folder.secret_key(DATA_DIR)
_HOSTS = env.hosts("KCBOARD_ALLOWED_HOSTS")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *_HOSTS]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "kcboard",
    "evaluation",
    "registry",
    "jobs",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "kcboard.middleware.request_log",
    "kcboard.middleware.protective_headers",
    "kcboard.serving.spooling.refuse_lost_bodies",
    "kcboard.once.middleware.act_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "kcboard.middleware.ExplainingCommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "kcboard.accounts.ended_sessions.return_to_the_form",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "kcboard.interruptions.Interruptions",
    "evaluation.runs.statistical_model_check.StatisticalModelCheck",
]
ROOT_URLCONF = "kcboard.urls"
WSGI_APPLICATION = "kcboard.wsgi.application"
TIME_ZONE = "UTC"
USE_I18N = False

# Pages. A wheel has templates/ and static/ inside this package, where Django finds them by itself.
_PACKAGE = Path(__file__).resolve().parent
_CHECKOUTS = [] if (_PACKAGE / "templates").is_dir() else [_PACKAGE.parent]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [checkout / "templates" for checkout in _CHECKOUTS],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [checkout / "static" for checkout in _CHECKOUTS]
WHITENOISE_USE_FINDERS = True

# Signing in. Browsers share cookies between the ports of a host, so each installation names its own.
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
_INSTALLATION = hashlib.sha256(f"cookie name {SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"kcboard_{_INSTALLATION}_session"
CSRF_COOKIE_NAME = f"kcboard_{_INSTALLATION}_csrf"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

# Behind a proxy that speaks TLS. Waitress drops the forwarding headers of any other peer.
HTTPS = env.flag("KCBOARD_HTTPS")
TRUSTED_PROXY = env.text("KCBOARD_TRUSTED_PROXY", "127.0.0.1")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_REDIRECT_EXEMPT = [r"^health/$"]
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if HTTPS else None
_USUAL_URL = f"https://{(_HOSTS or ['localhost'])[0]}" if HTTPS else "http://127.0.0.1:8000"
SITE_URL = env.url("KCBOARD_URL", _USUAL_URL)

_MAIL = env.parsed("EMAIL_URL", environ.Env.email_url_config, "a URL such as smtp+tls://host:587", {})
globals().update(_MAIL)
SENDS_EMAIL = bool(_MAIL)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.text("KCBOARD_EMAIL_FROM") or f"kcboard@{urlsplit(SITE_URL).hostname}"

# The database and the files.
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_SQLITE = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / data_folder.DATABASE}
_DATABASE = env.parsed("DATABASE_URL", env.database, "a URL such as postgres://user@host/kcboard", _SQLITE)
if _DATABASE["ENGINE"].endswith("sqlite3"):
    _DATABASE["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # Without `fullfsync`, a commit on macOS stops at the drive's cache.
        "init_command": (
            "PRAGMA fullfsync=ON; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
        ),
    }
else:
    if not find_spec("psycopg"):
        raise ImproperlyConfigured("DATABASE_URL needs KCBoard to be installed with its postgres extra.")
    # A server that has vanished is given up within a minute. See also database_timeouts.py.
    _DATABASE["OPTIONS"] = {
        "connect_timeout": 5,
        "keepalives_idle": 30,
        "keepalives_interval": 10,
        "keepalives_count": 3,
        "tcp_user_timeout": 60_000,
    } | _DATABASE.get("OPTIONS", {})
DATABASES = {"default": _DATABASE | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}

MEDIA_ROOT = DATA_DIR / data_folder.FILES
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "jobs.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _BUCKET := env.text("KCBOARD_S3_BUCKET"):
    if "/" in _BUCKET:
        raise ImproperlyConfigured("KCBOARD_S3_BUCKET must be a bucket's name alone, with no s3:// or path.")
    if not find_spec("storages"):
        raise ImproperlyConfigured("KCBOARD_S3_BUCKET needs KCBoard to be installed with its s3 extra.")
    STORAGES["default"] = {
        "BACKEND": "jobs.s3_storage.S3Storage",
        "OPTIONS": {
            "bucket_name": _BUCKET,
            "endpoint_url": env.url("KCBOARD_S3_ENDPOINT") or None,
            "region_name": env.text("KCBOARD_S3_REGION") or None,
            "access_key": env.text("AWS_ACCESS_KEY_ID") or None,
            "secret_key": env.text("AWS_SECRET_ACCESS_KEY") or None,
        },
    }
FILE_UPLOAD_TEMP_DIR = DATA_DIR / data_folder.INCOMING
DATA_UPLOAD_MAX_MEMORY_SIZE = 20_000_000  # A draft may list a million steps.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
try:
    READING_LIMITS = limits_from_environment()
except InputError as error:
    raise ImproperlyConfigured(error) from None
MAX_UPLOAD_BYTES = env.number("KCBOARD_MAX_UPLOAD_BYTES", READING_LIMITS.file_bytes)
REQUEST_SECONDS = env.number("KCBOARD_REQUEST_SECONDS", 60)
UPLOADS_PER_HOUR = env.number("KCBOARD_UPLOADS_PER_HOUR", 2000)
SEARCHES_PER_HOUR = env.number("KCBOARD_SEARCHES_PER_HOUR", 200)
PUBLIC_CURVES_PER_MINUTE = env.number("KCBOARD_PUBLIC_CURVES_PER_MINUTE", 120)

# Background work. A job's row is the truth, so Celery keeps no results and may lose or repeat messages.
_REDIS_URL = "a Redis URL with valid ssl_ options, whose files can be read"
BROKER_URL = env.parsed("CELERY_BROKER_URL", env.broker, _REDIS_URL, "")
QUEUE_DIR = DATA_DIR / data_folder.QUEUE
WORKERS = env.number("KCBOARD_WORKERS", None)
JOB_LEASE_SECONDS = env.number("KCBOARD_LEASE_SECONDS", 15.0, float)
CELERY = {
    "imports": [
        "evaluation.datasets.tasks",
        "evaluation.runs.tasks",
        "evaluation.samples.service",
        "evaluation.versions.importing",
        "evaluation.analyses.service",
    ],
    "task_queues": {name: {"exchange": name, "routing_key": name} for name in QUEUES},
    "task_default_queue": QUICK_QUEUE,
    "task_ignore_result": True,
    "task_publish_retry": False,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    "worker_pool": "threads",
    "worker_concurrency": len(QUEUES),
    "worker_cancel_long_running_tasks_on_connection_loss": True,  # Moot with early acks; unset, it warns.
    "worker_hijack_root_logger": False,
}
if BROKER_URL:
    # The environment variable would override `broker_url`, but not the read and write URLs.
    CELERY |= dict.fromkeys(("broker_url", "broker_read_url", "broker_write_url"), BROKER_URL)
    CELERY["broker_transport_options"] = {
        "socket_connect_timeout": 2,
        "socket_timeout": 10,
        "max_retries": 0,
        "priority_steps": list(range(10)),
        "ack_emulation": False,  # The sweep sends lost jobs again, so Redis need not track who has them.
    }
else:
    CELERY["broker_url"] = "localhost"  # Unused, but Kombu warns without a host.
    CELERY["broker_transport"] = "jobs.folder_transport:Transport"
    CELERY["broker_transport_options"] = {"folder": str(QUEUE_DIR), "polling_interval": 0.04}

# The kinds of analysis, in the order of their tabs.
ANALYSES = [
    "evaluation.searches.kind.SEARCH",
    "evaluation.elo.kind.ELO_STUDY",
    "evaluation.texts.proposing.PROPOSAL",
    "evaluation.comparisons.refit.REFIT",
    "evaluation.versions.comparing.CHANGES",
]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "registry.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "evaluation.web.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "KCBoard",
    "DESCRIPTION": (
        "Upload tutor logs and KC models, and read their leaderboards. A POST, PATCH or DELETE with a "
        "unique `Idempotency-Key` header acts once, however often it is sent."
    ),
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "UnitEnum": "evaluation.datasets.mapping_field.UNITS",
        "StatisticalModelOrAllEnum": "evaluation.runs.serializers.models_or_all",
    },
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "evaluation.web.parameters.declare_version",
        "evaluation.web.reference.add_examples",
    ],
    "SERVE_INCLUDE_SCHEMA": False,
    # JavaScript. Once a token is given, the session must not answer in its place.
    "SWAGGER_UI_SETTINGS": """{
        deepLinking: true,
        requestInterceptor: (request) => requestInterceptor(
            request.headers.Authorization ? {...request, credentials: "omit"} : request
        ),
    }""",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

_LOG_LEVEL = env.choice("KCBOARD_LOG_LEVEL", "WARNING", "INFO", "DEBUG", "ERROR")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": "kcboard.status.logs.Formatter",
            "fmt": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "filters": {"requests": {"()": "kcboard.status.logs.RequestFilter"}},
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["requests"]}
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        **{name: {"level": _LOG_LEVEL} for name in ("kcboard", "evaluation", "registry", "jobs")},
    },
}
