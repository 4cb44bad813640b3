from django.urls import include, path, re_path

from evaluation.boards import pages as boards
from evaluation.boards.student_models import student_models
from evaluation.datasets import mapping_page
from evaluation.datasets import pages as datasets
from evaluation.kc_models import matches, upload_pages
from evaluation.kc_models import pages as kc_models

urlpatterns = [
    path("", datasets.dataset_list, name="dataset-list"),
    path("datasets/new/", datasets.upload_log, name="dataset-upload"),
    path("datasets/<int:pk>/", boards.leaderboard, name="dataset-detail"),
    path("datasets/<int:pk>/student-models/", student_models, name="dataset-student-models"),
    re_path(
        r"^datasets/(?P<pk>[0-9]+)/leaderboard\.(?P<extension>csv|json)$",
        boards.download,
        name="dataset-download",
    ),
    path("datasets/<int:pk>/retry/", boards.retry, name="dataset-retry"),
    path("datasets/<int:pk>/retry/<int:job_id>/", boards.retry, name="dataset-retry"),
    path("datasets/<int:pk>/cancel/", boards.cancel, name="dataset-cancel"),
    path("datasets/<int:pk>/cancel/<int:job_id>/", boards.cancel, name="dataset-cancel"),
    path("datasets/<int:pk>/imports/", datasets.imports, name="dataset-imports"),
    path("datasets/<int:pk>/columns/", mapping_page.choose_columns, name="dataset-mapping"),
    path("datasets/<int:pk>/edit/", datasets.edit, name="dataset-edit"),
    path("datasets/<int:pk>/delete/", datasets.delete, name="dataset-delete"),
    path("datasets/<int:pk>/kc-models/new/", upload_pages.upload_kc_models, name="dataset-add-kc-models"),
    path("datasets/<int:pk>/kc-models/copy/", upload_pages.copy_kc_models, name="dataset-copy-kc-models"),
    path("kc-model-uploads/<int:pk>/", matches.report, name="kc-model-upload-detail"),
    path("kc-model-uploads/<int:pk>/delete/", upload_pages.withdraw, name="kc-model-upload-delete"),
    path("kc-models/<int:pk>/", kc_models.detail, name="kc-model-detail"),
    path("kc-models/<int:pk>/edit/", kc_models.edit, name="kc-model-edit"),
    path("kc-models/<int:pk>/delete/", kc_models.delete, name="kc-model-delete"),
    path("", include("evaluation.exports.pages")),
    path("", include("evaluation.versions.pages")),
    path("", include("evaluation.texts.pages")),
    path("", include("evaluation.samples.pages")),
    path("", include("evaluation.sharing.pages")),
    path("", include("evaluation.runs.pages")),
    path("", include("evaluation.takeaway.pages")),
    path("", include("evaluation.external.pages")),
    path("", include("evaluation.analyses.pages")),
    path("", include("evaluation.elo.pages")),
    path("", include("evaluation.values.pages")),
    path("", include("evaluation.practice.pages")),
    path("", include("evaluation.agreement.pages")),
    path("", include("evaluation.editor.pages")),
    path("", include("evaluation.comparisons.pages")),
    path("", include("evaluation.curves.pages")),
]
