"""Where a run's figures came from."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from evaluation.models import Run
from registry import contents
from registry.models import Dataset, KCModel
from studentmodels.exporting.methods_text import methods_text
from studentmodels.models import STUDENT_MODELS
from studentmodels.runs.estimates import load_estimates


@dataclass(frozen=True)
class Provenance:
    statistical_model: str
    label: str
    link: str
    checksum: str | None
    fingerprint: str
    seed: int
    version: str
    computed_at: datetime | None
    methods: str


def provenance_of(model: KCModel, request: HttpRequest) -> list[Provenance]:
    """One for each finished run, AFM's first."""
    page = reverse("kc-model-provenance", args=[model.pk])
    runs = {
        run.statistical_model: run for run in model.runs.filter(students__gte=model.dataset.fewest_students)
    }
    return [
        provenance_of_run(runs[name], model.dataset, request.build_absolute_uri(f"{page}#{name}"))
        for name in STUDENT_MODELS
        if name in runs
    ]


def provenance_of_run(run: Run, dataset: Dataset, link: str) -> Provenance:
    figures = run.figures
    with contents.open_stored(run.estimates_file) as file:
        estimates = load_estimates(file, figures)
    return Provenance(
        statistical_model=run.statistical_model,
        label=run.label,
        link=link,
        checksum=dataset.shown_checksum,
        fingerprint=dataset.shown_fingerprint(run.fingerprint),
        seed=figures.seed,
        version=figures.version,
        computed_at=run.finished_at,
        methods=methods_text(
            figures,
            estimates,
            dataset=dataset.name,
            version=run.version.number,
            citation=dataset.citation,
            filters=_filters(dataset),
            rows=run.version.rows,
            how_found=_how_made(run.kc_model) if run.kc_model else "",
            names_values=dataset.can_edit,
        ),
    )


def _how_made(model: KCModel) -> str:
    return (model.search_record or {}).get("methods", model.text_methods)


def _filters(dataset: Dataset) -> list[dict[str, Any]]:
    """From the upload down."""
    return list(filter(None, [*(each["filters"] for each in dataset.lineage), dataset.filters]))
