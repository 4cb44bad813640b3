from django.urls import path, re_path

from evaluation.pages import datasets, exports, kc_models, leaderboards, mapping, matches, samples, uploads

urlpatterns = [
    path("", datasets.dataset_list, name="dataset-list"),
    path("datasets/new/", uploads.upload_log, name="dataset-upload"),
    path("datasets/<int:pk>/", leaderboards.leaderboard, name="dataset-detail"),
    re_path(
        r"^datasets/(?P<pk>[0-9]+)/leaderboard\.(?P<extension>csv|json)$",
        leaderboards.download,
        name="dataset-download",
    ),
    path("datasets/<int:pk>/retry/", leaderboards.retry, name="dataset-retry"),
    path("datasets/<int:pk>/retry/<int:job_id>/", leaderboards.retry, name="dataset-retry"),
    path("datasets/<int:pk>/imports/", datasets.imports, name="dataset-imports"),
    path("datasets/<int:pk>/columns/", mapping.choose_columns, name="dataset-mapping"),
    path("datasets/<int:pk>/edit/", datasets.edit, name="dataset-edit"),
    path("datasets/<int:pk>/delete/", datasets.delete, name="dataset-delete"),
    path("datasets/<int:pk>/kc-models/new/", uploads.upload_kc_models, name="dataset-add-kc-models"),
    path("datasets/<int:pk>/kc-models/copy/", uploads.copy_kc_models, name="dataset-copy-kc-models"),
    path("kc-model-uploads/<int:pk>/", matches.report, name="kc-model-upload-detail"),
    path("kc-model-uploads/<int:pk>/delete/", uploads.withdraw, name="kc-model-upload-delete"),
    path("kc-models/<int:pk>/", kc_models.detail, name="kc-model-detail"),
    path("kc-models/<int:pk>/edit/", kc_models.edit, name="kc-model-edit"),
    path("kc-models/<int:pk>/delete/", kc_models.delete, name="kc-model-delete"),
    *exports.urlpatterns,
    *samples.urlpatterns,
]
