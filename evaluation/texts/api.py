from django.urls import path
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.texts import service
from evaluation.web.api import SubjectView, responds_with, validated
from evaluation.web.fields import ListField, ReportSerializer, texts, upload_field
from registry import rates
from registry.models import LONGEST_NAME


def _name(help_text: str) -> serializers.CharField:
    return serializers.CharField(max_length=LONGEST_NAME, required=False, help_text=help_text)


class NewTextsSerializer(serializers.Serializer):
    file = upload_field("Items and their text, perhaps with embeddings.", required=False)
    field = _name("A custom field that holds the text, in place of a file.")
    columns = ListField(
        child=serializers.CharField(max_length=LONGEST_NAME),
        required=False,
        max_length=100,
        help_text="The headings of the file's texts, if they are not plain to see.",
    )
    sheet = _name("Of a workbook.")
    encoding = _name("Of a text file.")


class TextsSerializer(serializers.Serializer):
    steps = serializers.IntegerField()
    steps_with_text = serializers.IntegerField()
    report = ReportSerializer(allow_null=True, help_text="Of the file or field that was last added.")
    custom_fields = texts(help_text="Those that could give the texts.")


class Texts(SubjectView):
    @responds_with(TextsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Say how many steps have text, and what the last file of texts matched."""
        return Response(TextsSerializer(service.about_texts(self.dataset(pk))).data)

    @responds_with(TextsSerializer, request={"multipart/form-data": NewTextsSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Give steps their text, from a file or a custom field. The other steps keep theirs."""
        dataset = self.dataset(pk)
        rates.count_upload(request.user)
        service.add_texts(dataset, **validated(NewTextsSerializer, request.data))
        return Response(TextsSerializer(service.about_texts(dataset)).data)

    @responds_with(None, code=204)
    def delete(self, request: Request, pk: int) -> Response:
        """Remove the current version's texts and embeddings."""
        service.remove_texts(self.dataset(pk))
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [path("datasets/<int:pk>/texts/", Texts.as_view())]
