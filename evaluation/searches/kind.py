from evaluation.analyses.kinds import Kind
from evaluation.costs import cost_of_rows
from evaluation.searches import api, finding, pages, results
from evaluation.searches.form import SearchForm
from jobs.models import LONGEST_QUICK_SECONDS
from studentmodels.search import SearchSettings

SEARCH = Kind(
    results.KIND,
    "search",
    SearchSettings,
    finding.run,
    path="searches",
    plural="searches",
    tab="Search",
    # However small the log, a search may use its whole budget, so it takes the long queue.
    cost=lambda dataset: LONGEST_QUICK_SECONDS + cost_of_rows(dataset.rows),
    stops_early=True,
    most={"seconds": finding.MOST_SECONDS},
    options=finding.options,
    summary=results.summary,
    form=SearchForm,
    templates="searches",
    detail_context=pages.results_context,
    options_serializer=api.SearchOptionsSerializer,
)
