from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.agreement import service
from evaluation.runs.serializers import ChosenModelSerializer, chosen_model
from evaluation.web.api import StrictView, responds_with
from evaluation.web.fields import texts
from studentmodels.ranking.agreement import METRICS


class MetricPairSerializer(serializers.Serializer):
    a = serializers.CharField(help_text=f"One of {', '.join(METRICS)}.")
    b = serializers.CharField(help_text="A later one of those.")
    spearman = serializers.FloatField(allow_null=True)
    pearson = serializers.FloatField(allow_null=True)


class GroupPairSerializer(MetricPairSerializer):
    models = serializers.IntegerField(help_text="That have both figures.")
    same_pick = serializers.BooleanField(allow_null=True, help_text="Whether a model is the best by both.")
    note = serializers.CharField(help_text="Why the correlations are absent, or leave models out.")


class AveragePairSerializer(MetricPairSerializer):
    groups_correlated = serializers.IntegerField(help_text="Behind the mean correlations.")
    same_pick = serializers.FloatField(allow_null=True, help_text="A weighted share of `groups_picking`.")
    groups_picking = serializers.IntegerField(help_text="In which both metrics have a best model.")


class PickSerializer(serializers.Serializer):
    name = serializers.CharField()
    kcs = serializers.IntegerField()
    parameters = serializers.IntegerField()
    also_best = texts(help_text="RMSEs in which it leads.")


class PickMatchesSerializer(serializers.Serializer):
    rmse = serializers.CharField(help_text="A cross-validation scheme's field.")
    groups = serializers.IntegerField(help_text="In which AIC and BIC disagree, and that have this RMSE.")
    aic = serializers.IntegerField(help_text="Those in which AIC's pick has the best RMSE.")
    bic = serializers.IntegerField()
    aic_share = serializers.FloatField(allow_null=True, help_text="Weighted by dataset, unlike the counts.")
    bic_share = serializers.FloatField(allow_null=True)


class AveragePickSerializer(serializers.Serializer):
    criterion = serializers.CharField(help_text="`aic` or `bic`.")
    kcs = serializers.FloatField(allow_null=True)
    parameters = serializers.FloatField(allow_null=True)


class StudiedModelSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="The KC model's.")
    name = serializers.CharField()

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {metric: serializers.FloatField(allow_null=True) for metric in METRICS}


class StudiedGroupSerializer(serializers.Serializer):
    dataset = serializers.IntegerField(source="dataset.pk")
    dataset_name = serializers.CharField(source="dataset.name")
    group = serializers.IntegerField(source="agreement.group", help_text="As on the leaderboard.")
    weight = serializers.FloatField(help_text="Its part of the weight of one dataset.")
    students = serializers.IntegerField(source="agreement.students")
    observations = serializers.IntegerField(source="agreement.observations")
    aic_pick = PickSerializer(source="agreement.aic_pick")
    bic_pick = PickSerializer(source="agreement.bic_pick")
    same_pick = serializers.BooleanField(source="agreement.same_pick", help_text="Of AIC and BIC.")
    pairs = GroupPairSerializer(source="agreement.pairs", many=True)
    models = StudiedModelSerializer(source="agreement.models", many=True)


class PaperSerializer(serializers.Serializer):
    citation = serializers.CharField()
    groups = serializers.IntegerField()
    disagreements = serializers.IntegerField()
    aic_correlations = serializers.ListField(child=serializers.FloatField(), help_text="Range, with CV.")
    bic_correlations = serializers.ListField(child=serializers.FloatField(), help_text="Range, with CV.")


class StudySerializer(serializers.Serializer):
    simulated = serializers.BooleanField(help_text="Whether the demo stands in for real data.")
    datasets = serializers.IntegerField(help_text="Uploads of one file and their samples count as one.")
    disagreements = serializers.IntegerField(help_text="Groups in which AIC and BIC pick different models.")
    disagreement_share = serializers.FloatField(allow_null=True, help_text="Weighted by dataset.")
    paper = PaperSerializer()
    average = AveragePairSerializer(many=True)
    pick_matches = PickMatchesSerializer(many=True)
    average_picks = AveragePickSerializer(many=True)
    table = serializers.ListField(
        child=serializers.DictField(),
        help_text="A flat row for each group: its size, correlations and picks.",
    )
    groups = StudiedGroupSerializer(many=True)


class Agreement(StrictView):
    @responds_with(StudySerializer, parameters=[ChosenModelSerializer])
    def get(self, request: Request) -> Response:
        """See how far the metrics agree, in each group of models that you may see and on average."""
        return Response(StudySerializer(service.study(request.user, chosen_model(request))).data)


urlpatterns = [path("agreement/", Agreement.as_view())]
