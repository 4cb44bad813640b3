from rest_framework.routers import SimpleRouter

from evaluation.api import (
    agreement,
    comparisons,
    curves,
    editor,
    elo,
    exports,
    external,
    model_values,
    provenance,
    samples,
    searches,
    sharing,
)
from evaluation.api.datasets import DatasetViewSet
from evaluation.api.kc_models import KCModelUploadViewSet, KCModelViewSet

router = SimpleRouter(use_regex_path=False)
router.register("datasets", DatasetViewSet, "api-dataset")
router.register("kc-models", KCModelViewSet, "api-kc-model")
router.register("kc-model-uploads", KCModelUploadViewSet, "api-kc-model-upload")

urlpatterns = [
    *router.urls,
    *exports.urlpatterns,
    *samples.urlpatterns,
    *sharing.urlpatterns,
    *provenance.urlpatterns,
    *external.urlpatterns,
    *searches.urlpatterns,
    *elo.urlpatterns,
    *model_values.urlpatterns,
    *agreement.urlpatterns,
    *editor.urlpatterns,
    *comparisons.urlpatterns,
    *curves.urlpatterns,
]
