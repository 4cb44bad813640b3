"""The Celery app, where `celery -A kcboard worker` finds it."""

import os

import django
from celery import Celery
from celery.loaders.app import AppLoader
from django.conf import settings


class DjangoLoader(AppLoader):
    def import_default_modules(self) -> list[object]:
        django.setup()
        return super().import_default_modules()


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kcboard.settings")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # A job counts its own threads against the cores.

# Celery's own Django support would put the working directory first on sys.path, where a researcher's
# evaluation.py would shadow our package. It would also reconnect to the database for every task.
app = Celery("kcboard", loader=DjangoLoader, fixups=[])
app.add_defaults(lambda: settings.CELERY)
app.steps["worker"].update(
    {
        "kcboard.serving.scratch:Scratch",
        "jobs.consumer:Setup",
        "jobs.sweeper:Sweeper",
        "evaluation.warm_up:WarmUp",
        "evaluation.freeing_memory:FreeMemory",
    }
)
