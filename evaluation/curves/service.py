"""A stored model's learning curves, and the query that the page and the API share."""

from dataclasses import fields, replace
from typing import Any

import pyarrow as pa
from rest_framework import serializers

from evaluation.runs.learning import evidence_key, evidence_of
from evaluation.runs.results import finished_run, load_result
from evaluation.runs.serializers import ChosenModelSerializer
from evaluation.texts.service import hides_kc_names
from evaluation.web.pagination import limit_field, offset_field
from registry.access import require
from registry.memory import remembered
from registry.models import Dataset, KCModel, Role
from studentmodels import Result
from studentmodels.curves import CATEGORIES, MEASURES, ORDERINGS, SPLITS, CurveSet, Thresholds, steps_at_point
from studentmodels.curves.entries import LOG_COLUMNS, kc_position
from studentmodels.runs.learning import VERDICTS

_MOST = 1_000_000_000


def _count(help_text: str, default: int | None) -> serializers.IntegerField:
    return serializers.IntegerField(
        min_value=1, max_value=_MOST, default=default, allow_null=default is None, help_text=help_text
    )


def _text(help_text: str, **options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, trim_whitespace=False, help_text=help_text, **options)


class _ViewQuery(ChosenModelSerializer):
    measure = serializers.ChoiceField(list(MEASURES), default="error_rate")
    split = serializers.ChoiceField(SPLITS, required=False, help_text="Class and school are for editors.")
    student = _text("Only the student with this id. For editors.")


class CurvesQuery(_ViewQuery):
    kc = serializers.ListField(
        child=_text("", allow_blank=True), required=False, help_text="Only these KCs, in this order."
    )
    max_opportunity = _count("The last opportunity to include.", None)
    search = serializers.CharField(default="", allow_blank=True, help_text="Part of a KC's name.")
    learning = serializers.ListField(child=serializers.ChoiceField(list(VERDICTS)), default=list)
    category = serializers.ListField(child=serializers.ChoiceField(CATEGORIES), default=list)
    ordering = serializers.ChoiceField(ORDERINGS, default="name")
    min_students = _count("Categories ignore points with fewer students.", Thresholds.min_students)
    min_points = _count("With fewer points, a curve has too little data.", Thresholds.min_points)
    low_error = serializers.FloatField(min_value=0, max_value=1, default=Thresholds.low_error)
    high_error = serializers.FloatField(min_value=0, max_value=1, default=Thresholds.high_error)
    min_slope = serializers.FloatField(default=Thresholds.min_slope)
    limit = limit_field()
    offset = offset_field()

    def validate_kc(self, names: list[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, names)))


class PointQuery(_ViewQuery):
    kc = _text("By default, the overall curve.")
    opportunity = _count("The point's opportunity.", 1)
    group = _text("With `split`, only this condition, class or school. For editors.", allow_blank=True)
    limit = limit_field()
    offset = offset_field()


def fitted_of(model: KCModel, statistical_model: str) -> Result:
    fitted = load_result(model, statistical_model, LOG_COLUMNS)
    if not hides_kc_names(model):
        return fitted
    count = len(fitted.kc_model.kcs)
    numbered = replace(
        fitted.kc_model, kcs=tuple(f"KC {each + 1:0{len(str(count))}}" for each in range(count))
    )
    return replace(fitted, design=replace(fitted.design, model=numbered))


def curves_of(model: KCModel, query: dict[str, Any]) -> tuple[CurveSet, list[int]]:
    """The curves for a valid `CurvesQuery`, and the positions of the KCs that it asks for."""
    _check_allowed(model.dataset, query)
    fitted = fitted_of(model, query["statistical_model"])
    options: dict[str, Any] = {
        name: query.get(name) for name in ("measure", "max_opportunity", "split", "student")
    }
    options["thresholds"] = Thresholds(**{field.name: query[field.name] for field in fields(Thresholds)})
    options["fewest_students"] = model.dataset.fewest_students
    key = (
        "curves",
        model.pk,
        evidence_key(model),
        hides_kc_names(model),
        finished_run(model, query["statistical_model"]).estimates_file.name,
        *options.values(),
    )
    curves = remembered(
        key,
        lambda: CurveSet(fitted, learning=evidence_of(model, query["statistical_model"]), **options),
        lambda made: made.nbytes,
    )
    if query.get("kc"):
        return curves, [kc_position(fitted, name) for name in query["kc"]]
    return curves, curves.find(
        search=query["search"],
        among=query["category"],
        verdicts=query["learning"],
        ordering=query["ordering"],
    )


def steps_of(model: KCModel, query: dict[str, Any]) -> pa.Table:
    """The steps for a valid `PointQuery`."""
    _check_allowed(model.dataset, query)
    options = {name: query[name] for name in ("kc", "measure", "split", "group", "student") if name in query}
    fewest = model.dataset.fewest_students
    return steps_at_point(
        fitted_of(model, query["statistical_model"]), query["opportunity"], fewest_students=fewest, **options
    )


def splits_for(dataset: Dataset) -> tuple[str, ...]:
    """Classes and schools name people, and a school less its large classes is its small one."""
    return SPLITS if dataset.can_edit else ("condition",)


def _check_allowed(dataset: Dataset, query: dict[str, Any]) -> None:
    # A step's figures, less those of its large groups, are those of its small one.
    if "student" in query or "group" in query or query.get("split") not in (None, *splits_for(dataset)):
        require(dataset, Role.EDITOR)
