"""The analysis that proposes KC models from the steps' texts, and adds them to the board."""

from dataclasses import asdict, dataclass
from typing import Any

from django.http import HttpRequest

import studentmodels
from evaluation.analyses.kinds import Kind
from evaluation.analyses.running import Outcome, Running
from evaluation.costs import cost_of_rows
from evaluation.models import Analysis
from evaluation.runs.tasks import start_runs
from evaluation.texts.form import ProposalForm
from evaluation.texts.service import about_texts
from registry import contents
from registry import services as registry
from registry.models import Dataset, KCModel
from studentmodels import Log, propose_kc_models
from studentmodels.data.signature import partition_signature
from studentmodels.data.texts import EMBEDDING, given_texts
from studentmodels.ranking.proposing import Proposal
from studentmodels.reading import unique_name
from studentmodels.support.settings import setting
from studentmodels.support.wording import counted
from studentmodels.text.steps import WITH_HIERARCHY, has_embeddings

_FITS = 16
"""As many as the groupings that may be tried."""


@dataclass(frozen=True)
class ProposalSettings:
    most: int = setting(3, "How many KC models to add.", label="Most models", least=1, most=10)


def run(running: Running, settings: ProposalSettings) -> Outcome:
    analysis = running.analysis
    log = contents.shared_log(analysis.version, (EMBEDDING,))
    proposal = propose_kc_models(log, settings.most, progress=running.report)
    summary: dict[str, Any] = {
        "models": [],
        "tried": list(map(asdict, proposal.tried)),
        "note": proposal.note,
        "source": _source(log),
        "texts_report": analysis.version.texts_report,
    }

    def add_models(files: list[str]) -> None:
        dataset = registry.lock(analysis.dataset_id).showing(analysis.version)
        earlier = _proposed_earlier(dataset, log)  # Under the lock, since a double click starts two.
        tried = {each["name"]: each for each in summary["tried"]}
        for model, file in zip(proposal.models, files, strict=True):
            twin = earlier.get(partition_signature(model, log.steps))
            if stored := twin:
                analysis.files.create(name=model.name, file=file)  # Every stored file needs a row.
            else:
                stored = dataset.all_kc_models.create(
                    version=analysis.version,
                    name=unique_name(model.name, registry.kc_model_names(dataset)),
                    file=file,
                    description=f"The steps in {counted(len(model.kcs), 'group')}, by {_basis(log, model)}.",
                    text_methods=_methods(_basis(log, model), proposal),
                    quotes_text=True,
                    matched_steps=len(log.steps),
                )
                start_runs([stored], [model])
            tried[model.name]["name"] = stored.name  # An earlier proposal may have taken its name.
            summary["models"].append(
                {"id": stored.pk, "name": stored.name, "kcs": len(model.kcs), "is_new": not twin}
            )

    return Outcome(summary, other_files=contents.kc_model_contents(proposal.models), record=add_models)


def _proposed_earlier(dataset: Dataset, log: Log) -> dict[str, KCModel]:
    """By the way in which each groups the steps."""
    return {
        partition_signature(contents.load_kc_model(model), log.steps): model
        for model in dataset.kc_models.exclude(text_methods="")
    }


def _source(log: Log) -> str:
    if has_embeddings(log):
        return "the embeddings of their text"
    bare = given_texts(log.steps).null_count
    if bare == len(log.steps):
        return "their problem and step names"
    return f"their text, or by name for the {bare:,} that had none" if bare else "their text"


def _basis(log: Log, model: studentmodels.KCModel) -> str:
    return _source(log) + ", and their place in the hierarchy" * model.name.startswith(WITH_HIERARCHY)


def _methods(basis: str, proposal: Proposal) -> str:
    return (
        f"The KC model was made from text: the steps were grouped with Ward's linkage by {basis}, without "
        f"the students' outcomes. Of {counted(len(proposal.tried), 'such grouping')}, those whose numbers of "
        "KCs were fixed in advance were proposed. Another could take a place only by beating them and a "
        "single KC on unseen steps, at the 5% level after Bonferroni's correction."
    )


def _results_context(request: HttpRequest, analysis: Analysis, summary: Any) -> dict[str, Any]:
    """A model may have been renamed or deleted since."""
    if summary is None:
        return {}
    stored = analysis.version.kc_models.in_bulk([each["id"] for each in summary["models"]])
    return {
        "models": [
            each | {"stored": stored.get(each["id"]), "examples": _examples(stored.get(each["id"]))}
            for each in summary["models"]
        ]
    }


def _examples(model: KCModel | None) -> tuple[str, ...]:
    """A few KCs, from all through the alphabet."""
    kcs = contents.load_kc_model(model).kcs if model else ()
    return kcs[:: max(len(kcs) // 6, 1)][:6]


PROPOSAL = Kind(
    "proposal",
    "KC model proposal",
    ProposalSettings,
    run,
    path="proposals",
    cost=lambda dataset: _FITS * cost_of_rows(dataset.rows),
    options=about_texts,
    form=ProposalForm,
    templates="proposals",
    detail_context=_results_context,
)
