from typing import Any

from django.urls import include, path
from rest_framework.routers import SimpleRouter
from rest_framework.viewsets import ViewSetMixin

from evaluation.boards.api import BoardViewSet
from evaluation.datasets.api import DatasetViewSet
from evaluation.kc_models.api import DatasetKCModelsViewSet, KCModelUploadViewSet, KCModelViewSet


def _routes(prefix: str, view_set: type[ViewSetMixin], name: str) -> list[Any]:
    # A router takes each name once, and several features have actions under `datasets`.
    router = SimpleRouter(use_regex_path=False)
    router.register(prefix, view_set, name)
    return router.urls


urlpatterns = [
    *_routes("datasets", DatasetViewSet, "api-dataset"),
    *_routes("datasets", DatasetKCModelsViewSet, "api-dataset"),
    *_routes("datasets", BoardViewSet, "api-dataset"),
    *_routes("kc-models", KCModelViewSet, "api-kc-model"),
    *_routes("kc-model-uploads", KCModelUploadViewSet, "api-kc-model-upload"),
    path("", include("evaluation.exports.api")),
    path("", include("evaluation.versions.api")),
    path("", include("evaluation.texts.api")),
    path("", include("evaluation.samples.api")),
    path("", include("evaluation.sharing.api")),
    path("", include("evaluation.runs.api")),
    path("", include("evaluation.takeaway.api")),
    path("", include("evaluation.external.api")),
    path("", include("evaluation.analyses.api")),
    path("", include("evaluation.searches.api")),
    path("", include("evaluation.elo.api")),
    path("", include("evaluation.values.api")),
    path("", include("evaluation.practice.api")),
    path("", include("evaluation.agreement.api")),
    path("", include("evaluation.editor.api")),
    path("", include("evaluation.comparisons.api")),
    path("", include("evaluation.curves.api")),
]
