"""What a kind of analysis declares, and the list of those that `settings.ANALYSES` registers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.module_loading import import_string
from rest_framework.serializers import Serializer

from evaluation.analyses.forms import SettingsForm
from evaluation.analyses.running import Outcome, Running
from evaluation.analyses.serializers import ResultsSerializer
from evaluation.costs import cost_of_rows
from evaluation.models import Analysis
from registry.models import Dataset
from registry.services import kc_model_names
from studentmodels.support.settings import KC_MODELS, Setting, settings_of


@dataclass(frozen=True)
class Kind:
    name: str
    """Stored with each analysis, so it never changes. It also begins the names of its URLs."""
    label: str
    """As in the middle of a sentence: "Elo study"."""
    settings: type
    """A frozen dataclass whose fields are declared with `setting`."""
    run: Callable[[Running, Any], Outcome]

    path: str = ""
    """As in `/elo-studies/3/`. Without one, it has no pages and no API of its own."""
    tab: str = ""
    """The label of its tab in a dataset. Without one, other pages must link to its list."""
    tab_path: str = ""
    """As in `/datasets/1/elo/`. By default, `path`."""
    page: Callable[[Analysis], str] = Analysis.get_absolute_url
    """The address that shows one. A kind with no `path` must give it."""
    plural: str = ""
    """Of the label, if adding an s will not do."""

    cost: Callable[[Dataset], float] = lambda dataset: cost_of_rows(dataset.rows)
    """Estimated seconds, which choose the queue."""
    stops_early: bool = False
    """Whether `run` asks `should_stop` and keeps what it has. If not, stopping cancels it."""
    most: Mapping[str, float] = field(default_factory=dict)
    """By setting, where a server allows less than the dataclass does."""
    options: Callable[[Dataset], dict[str, Any]] = lambda dataset: {KC_MODELS: kc_model_names(dataset)}
    """What a dataset offers. A setting's `one_of` is a key here."""
    check: Callable[[Dataset, Any], None] = lambda dataset, chosen: None
    """Raises `InputError` if the settings do not suit the dataset."""
    summary: Callable[[Analysis], Any] = lambda done: done.summary if done.dataset.can_edit else None
    """As this reader may see it. By default only editors do, since it could tell of a few students."""

    # For an analysis that wants more than the plain form, pages and answers.
    form: type[SettingsForm] = SettingsForm
    templates: str = "analyses"
    """A folder whose `list.html`, `detail.html` and `delete.html` extend those in `analyses`."""
    list_context: Callable[[Dataset], dict[str, Any]] = lambda dataset: {}
    detail_context: Callable[[HttpRequest, Analysis, Any], dict[str, Any]] = lambda *_: {}
    """Called with the summary, once there is one."""
    results_serializer: type[ResultsSerializer] = ResultsSerializer
    results_query: type[Serializer] | None = None
    """Its values reach the `results_serializer` as context."""
    options_serializer: type[Serializer] | None = None

    @property
    def noun(self) -> str:
        """For short texts, such as a button: "study"."""
        return self.label.split()[-1]

    def changed_settings(self, analysis: Analysis) -> list[str]:
        """Those that were not left at their defaults, in words."""
        given = [(each, analysis.settings.get(each.name, each.default)) for each in self.fields]
        return [each.with_value(value) for each, value in given if value != each.default]

    @property
    def fields(self) -> list[Setting]:
        """The settings, with the server's limits."""
        return [
            replace(each, most=most, help=f"{each.help} At most {most:,}.")
            if (most := self.most.get(each.name))
            else each
            for each in settings_of(self.settings)
        ]


def kinds() -> dict[str, Kind]:
    return {kind.name: kind for kind in map(import_string, settings.ANALYSES)}


def kinds_with_pages() -> list[Kind]:
    return [kind for kind in kinds().values() if kind.path]
