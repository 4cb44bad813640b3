from rest_framework import serializers

from evaluation.web.fields import step_text_field, texts
from evaluation.web.pagination import PageSerializer
from studentmodels.practice.advice import ACTIONS


def _share(help_text: str) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=help_text)


class PracticeAdviceSerializer(serializers.Serializer):
    action = serializers.CharField(help_text=f"One of: {', '.join(ACTIONS)}.")
    kc = serializers.CharField()
    text = serializers.CharField()


class KCPracticeSerializer(serializers.Serializer):
    kc = serializers.CharField()
    advice = serializers.CharField(help_text=f"Empty, or one of: {', '.join(ACTIONS)}.")
    students = serializers.IntegerField()
    observations = serializers.IntegerField()
    opportunities = serializers.IntegerField(help_text="That the median student had.")
    opportunities_to_mastery = serializers.FloatField(allow_null=True, help_text="For the median student.")
    projected = serializers.BooleanField(help_text="Whether that extends the progress of some who stopped.")
    after_mastery = _share("The share of observations.")
    time_after_mastery = _share("The share of time.")
    stopped_short = _share("The share of students.")
    learning = serializers.CharField(help_text="As in the model's values.")


class StepPracticeSerializer(serializers.Serializer):
    hierarchy = serializers.CharField()
    problem = serializers.CharField()
    step = serializers.CharField()
    text = step_text_field()
    kcs = serializers.CharField()
    students = serializers.IntegerField()
    observations = serializers.IntegerField()
    error_rate = serializers.FloatField()
    predicted = serializers.FloatField(help_text="AFM's error rate.")
    difference = serializers.FloatField(help_text="The error rate less the predicted one.")
    low = serializers.FloatField(help_text="The start of the difference's 95% interval.")
    high = serializers.FloatField()
    verdict = serializers.CharField(help_text="Empty, `harder` or `easier`.")


class _OfStudentSerializer(serializers.Serializer):
    student = serializers.CharField()
    student_number = serializers.IntegerField(help_text="Stands for the student in addresses.")
    mastery = serializers.FloatField(help_text="The latest estimate, or its mean over the student's KCs.")


class StudentPracticeSerializer(_OfStudentSerializer):
    kcs = serializers.IntegerField(help_text="That they practised.")
    mastered = serializers.IntegerField()
    wheel_spinning = serializers.IntegerField(help_text="The KCs on which they are.")
    wheel_spinning_by_chance = serializers.FloatField()
    beyond_chance = serializers.BooleanField()


class _OfStudentAndKCSerializer(_OfStudentSerializer):
    kc = serializers.CharField()
    opportunities = serializers.IntegerField()
    correct = serializers.IntegerField()
    mastered = serializers.BooleanField()
    opportunities_to_mastery = serializers.FloatField(allow_null=True)
    opportunities_after_mastery = serializers.IntegerField()
    three_in_a_row_at = serializers.FloatField(allow_null=True, help_text="The opportunity of the third.")


class KCMasterySerializer(_OfStudentAndKCSerializer):
    wheel_spinning = serializers.BooleanField()


class SpinningCaseSerializer(_OfStudentAndKCSerializer):
    kcs_spinning = serializers.IntegerField(help_text="The KCs on which this student is wheel-spinning.")
    beyond_chance = serializers.BooleanField()


class _TableSerializer(PageSerializer):
    statistical_model = serializers.CharField(help_text="Whose estimates these are.")
    found_by_search = serializers.BooleanField()
    fewest_students = serializers.IntegerField(help_text="What rests on fewer is withheld from you.")


class _AtThresholdSerializer(_TableSerializer):
    threshold = serializers.FloatField()


class PracticeReportSerializer(_AtThresholdSerializer):
    estimate = serializers.CharField(help_text="What is compared with the threshold.")
    after_mastery = _share("The share of all the KCs' observations.")
    time_after_mastery = _share("The share of their time.")
    advice = PracticeAdviceSerializer(many=True)
    notes = texts()
    results = KCPracticeSerializer(many=True)


class PracticeStepsSerializer(_TableSerializer):
    results = StepPracticeSerializer(many=True)


class PracticeStudentsSerializer(_AtThresholdSerializer):
    results = StudentPracticeSerializer(many=True)


class PracticeMasterySerializer(_AtThresholdSerializer):
    results = KCMasterySerializer(many=True)


class WheelSpinningSerializer(_AtThresholdSerializer):
    students = serializers.IntegerField(help_text="Who are listed, in all pages together.")
    students_by_chance = serializers.FloatField(help_text="As many as would be if all students were alike.")
    results = SpinningCaseSerializer(many=True)
