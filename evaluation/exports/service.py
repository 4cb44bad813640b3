"""Downloads of a dataset's steps, KC models and predictions, streamed as they are made."""

from django.http import StreamingHttpResponse

import studentmodels
from evaluation.runs.results import load_result
from evaluation.web.downloads import streamed
from registry import contents
from registry.models import Dataset, KCModel, Role
from studentmodels import InputError
from studentmodels.data.hierarchy import has_datashop_id
from studentmodels.data.kc_sets import by_step
from studentmodels.exporting.kc_models import kc_model_file, pairs_file, q_matrix_file, template_file
from studentmodels.exporting.student_steps import predictions_file, student_steps_file
from studentmodels.models import AFM

DATASET_EXPORTS = {
    "template": ("Blank template", "The steps, with an empty KC column to fill in and upload."),
    "kc-models": ("All KC models", "One file, with a row for each step."),
    "student-steps": ("Student-step table", "Every row, with its KCs in each model."),
}
KC_MODEL_EXPORTS = {
    "kc-model": ("KC model file", "A row for each step, to edit in a spreadsheet and upload again."),
    "q-matrix": ("Q-matrix", "A row for each step, and a 0/1 column for each KC."),
    "pairs": ("List of pairs", "A row for each KC of each step: the Q-matrix without its zeros."),
    "student-steps": ("Student-step table", "Every row, with its opportunities, predictions and folds."),
}
MOST_MATRIX_CELLS = 50_000_000  # About 100 MB.
_OF_NAMES_ALONE = {"q-matrix": q_matrix_file, "pairs": pairs_file}


def role_to_export(kind: str) -> Role:
    """The other files have rows, or figures for every step however few students tried it."""
    return Role.VIEWER if kind in _OF_NAMES_ALONE else Role.EDITOR


def export_dataset(dataset: Dataset, kind: str) -> StreamingHttpResponse:
    log = contents.load_log(dataset)
    if kind == "template":
        return streamed(template_file(log), dataset.name, "template.txt")
    models = [contents.load_kc_model(model) for model in dataset.kc_models.all()]
    write = kc_model_file if kind == "kc-models" else student_steps_file
    return streamed(write(log, models), dataset.name, f"{kind}.txt")


def export_kc_model(stored: KCModel, kind: str, statistical_model: str) -> StreamingHttpResponse:
    if kind in _OF_NAMES_ALONE:
        log, (model,) = contents.load_as_shown(stored.dataset, [stored])
        if kind == "q-matrix" and (refusal := _matrix_refusal(log, model)):
            raise InputError(f"{refusal} Download the list of pairs, `export/pairs/`, which says the same.")
        response = streamed(_OF_NAMES_ALONE[kind](log, model), stored.file_stem, f"{kind}.csv")
        response["KCBoard-Steps-Withheld"] = (stored.dataset.steps or 0) - len(log.steps)
    else:
        log, model = contents.load_log(stored.dataset), contents.load_kc_model(stored)
        if kind == "student-steps":
            result = load_result(stored, statistical_model)
            chunks = predictions_file(log, model, result.estimates, result.seed)
            prefix = "" if statistical_model == AFM.name else f"{statistical_model}-"
            return streamed(chunks, stored.file_stem, f"{prefix}student-steps.txt")
        response = streamed(kc_model_file(log, [model]), stored.file_stem, "kc-model.txt")
    response["KCBoard-Rows-Changed"] = rows_changed_by_export(stored)
    return response


def why_no_matrix(stored: KCModel) -> str:
    """Blank if its Q-matrix may be downloaded."""
    log, (model,) = contents.load_as_shown(stored.dataset, [stored])
    return _matrix_refusal(log, model)


def _matrix_refusal(log: studentmodels.Log, model: studentmodels.KCModel) -> str:
    if (cells := len(log.steps) * len(model.kcs)) <= MOST_MATRIX_CELLS:
        return ""
    return f"This model's Q-matrix would have {cells:,} cells, and the limit is {MOST_MATRIX_CELLS:,}."


def steps_without_real_id(dataset: Dataset) -> int:
    """DataShop matches an imported model by Step ID alone, so it would skip these."""
    return int((~has_datashop_id(contents.load_steps(dataset))).sum())


def rows_changed_by_export(stored: KCModel) -> int:
    """A file gives each step one set of KCs, its commonest, although a log's may vary within a step."""
    model = contents.load_kc_model(stored)
    return 0 if model.by_step else by_step(model, contents.load_log(stored.dataset, columns=()))[1]
