from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.web.api import StrictView
from jobs.models import Worker
from kcboard.status.health import probed
from kcboard.status.queue import MOST_LISTED, queue_for


@require_safe
def queue_page(request: HttpRequest) -> HttpResponse:
    context = {
        "queue": queue_for(request.user),
        "pending": True,
        "starts_its_workers": settings.WORKERS != 0 and not settings.BROKER_URL,
        "parts": probed("storage", "disk"),
    }
    return render(request, "status/queue.html", context)


class WorkerSerializer(serializers.ModelSerializer):
    class Meta:
        model = Worker
        fields = ["host", "pid", "is_ready", "started_at"]


class ListedJobSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    kind = serializers.CharField(help_text="Such as “Import” or “AFM fit”.")
    name = serializers.CharField(help_text="Of the KC model or the file, if the job is about one.")
    dataset_id = serializers.IntegerField()
    dataset = serializers.CharField()
    page = serializers.CharField(help_text="The path of the page that shows its progress.")
    is_long = serializers.BooleanField(help_text="Whether it is in the long queue.")
    progress = serializers.FloatField(help_text="From 0 to 1.")
    seconds = serializers.IntegerField(help_text="For how long it has been running, or waiting.")


class JobsSerializer(serializers.Serializer):
    count = serializers.IntegerField(help_text="Everyone's.")
    others = serializers.IntegerField(help_text="Those in datasets that you may not edit.")
    longest_seconds = serializers.IntegerField(help_text="Of everyone's.")
    listed = ListedJobSerializer(many=True, help_text=f"The first {MOST_LISTED} of yours.")


class QueueSerializer(serializers.Serializer):
    workers = WorkerSerializer(many=True, help_text="Those that are alive. With none, nothing runs.")
    running = JobsSerializer()
    waiting = JobsSerializer()


class QueueView(StrictView):
    @extend_schema(operation_id="queue_retrieve", responses=QueueSerializer)
    def get(self, request: Request) -> Response:
        """Get the living workers, and the jobs that are running or waiting."""
        return Response(QueueSerializer(queue_for(request.user)).data)
