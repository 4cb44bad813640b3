from django.apps import AppConfig

from kcboard.celery import app


class KCBoardConfig(AppConfig):
    name = "kcboard"

    def ready(self) -> None:
        app.set_default()
