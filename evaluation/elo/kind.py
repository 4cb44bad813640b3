from evaluation.analyses.kinds import Kind
from evaluation.costs import cost_of_rows
from evaluation.elo import api, pages, results, study
from evaluation.elo.form import EloForm
from studentmodels.elo import EloSettings

_FITS_PER_STUDY = 10  # A guess.

ELO_STUDY = Kind(
    results.KIND,
    "Elo study",
    EloSettings,
    study.run,
    path="elo-studies",
    plural="Elo studies",
    tab="Elo study",
    tab_path="elo",
    cost=lambda dataset: cost_of_rows(dataset.rows) * _FITS_PER_STUDY,
    options=study.options,
    check=study.check,
    summary=results.summary,
    form=EloForm,
    templates="elo",
    list_context=pages.latest_findings,
    detail_context=pages.results_context,
    results_serializer=api.EloResultsSerializer,
    results_query=api.EloOrderingSerializer,
    options_serializer=api.EloOptionsSerializer,
)
