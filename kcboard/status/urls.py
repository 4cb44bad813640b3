from django.urls import path

from kcboard.status.health import health
from kcboard.status.queue_views import QueueView, queue_page

urlpatterns = [
    path("health/", health, name="health"),
    path("queue/", queue_page, name="queue"),
    path("api/queue/", QueueView.as_view(), name="api-queue"),
]
