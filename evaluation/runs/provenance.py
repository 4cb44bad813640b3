"""Where a KC model's results came from."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from evaluation.models import FIGURES, Result
from evaluation.runs.results import estimates_of
from registry.models import Dataset, KCModel
from studentmodels.exporting.methods_text import methods_text
from studentmodels.fitting.figures import Figures
from studentmodels.fitting.statistical_models import STATISTICAL_MODELS


@dataclass(frozen=True)
class Provenance:
    statistical_model: str
    link: str
    checksum: str | None
    fingerprint: str
    seed: int
    version: str
    computed_at: datetime
    methods: str


def provenance_of(model: KCModel, request: HttpRequest) -> list[Provenance]:
    """One for each finished result, AFM's first."""
    page = request.build_absolute_uri(reverse("kc-model-provenance", args=[model.pk]))
    results = {
        result.statistical_model: result
        for result in model.results.filter(students__gte=model.dataset.fewest_students)
    }
    return [_provenance(model, results[name], page) for name in STATISTICAL_MODELS if name in results]


def _provenance(model: KCModel, result: Result, page: str) -> Provenance:
    figures = {field: getattr(result, field) for field in FIGURES}
    return Provenance(
        statistical_model=result.statistical_model,
        link=f"{page}#{result.statistical_model}",
        checksum=model.dataset.shown_checksum,
        fingerprint=model.dataset.shown_fingerprint(result.fingerprint),
        seed=result.seed,
        version=result.version,
        computed_at=result.created_at,
        methods=methods_text(
            Figures(name=model.name, found_by_search=model.found_by_search, **figures),
            estimates_of(result),
            dataset=model.dataset.name,
            citation=model.dataset.citation,
            filters=_filters(model.dataset),
            rows=model.dataset.rows or 0,
            how_found=(model.search_record or {}).get("methods", ""),
            names_values=model.dataset.can_edit,
        ),
    )


def _filters(dataset: Dataset) -> list[dict[str, Any]]:
    """From the upload down."""
    return list(filter(None, [*(each["filters"] for each in dataset.lineage), dataset.filters]))
