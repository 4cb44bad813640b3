"""A stored run, as `studentmodels` knows it."""

from collections.abc import Callable, Iterable
from functools import partial

from django.core.exceptions import PermissionDenied
from django.db.models.fields.files import FieldFile

import studentmodels
from evaluation.models import Run
from registry import contents
from registry.memory import remembered
from registry.models import Dataset, KCModel
from studentmodels import InputError, Result
from studentmodels.fitting.design import Design, build_design
from studentmodels.fitting.figures import Figures
from studentmodels.models import AFM, student_model
from studentmodels.runs.result import load_result as result_from_file

_BYTES_PER_ROW = 70  # With the design and the predictions, once they are asked for.


def run_of(model: KCModel, statistical_model: str = AFM.name) -> Run | None:
    """Finished or not. A student model that uses no KCs has one run for all KC models on the same rows."""
    runs = model.runs.all()
    if student_model(statistical_model).traits.kcs == "unused":
        rows = runs.finished().values("fingerprint")
        runs = Run.objects.without_kcs().filter(version=model.version_id, fingerprint__in=rows)
    return runs.filter(statistical_model=statistical_model).first()


def finished_run(model: KCModel, statistical_model: str = AFM.name) -> Run:
    if (run := run_of(model, statistical_model)) and run.finished_at:
        return run
    with_it = (
        "" if statistical_model == AFM.name else f" with {student_model(statistical_model).traits.label}"
    )
    raise InputError(f"“{model.name}” has not been fitted{with_it} yet.")


def shown_run(model: KCModel, statistical_model: str = AFM.name) -> Run:
    """The same, unless it covers too few students for the user for whom the dataset was found."""
    run = finished_run(model, statistical_model)
    require_students(model.dataset, run.students or 0, f"“{model.name}” covers")
    return run


def require_students(dataset: Dataset, students: int, subject: str) -> None:
    """`subject` begins the refusal's sentence."""
    if students < dataset.fewest_students:
        raise PermissionDenied(
            f"{subject} fewer than {dataset.fewest_students} students, so the figures are only for editors."
        )


def load_result(model: KCModel, statistical_model: str = AFM.name, columns: Iterable[str] = ()) -> Result:
    """Its log has the optional `columns`. Raises `InputError` until the model is fitted."""
    run = finished_run(model, statistical_model)
    return _load(
        run, model.name, columns, lambda: (contents.load_kc_model(model), None), partial(load_result, model)
    )


def load_run(run: Run) -> Result:
    if not run.finished_at:
        raise InputError("This run has not finished yet.")
    return _load(run, run.kc_model.name if run.kc_model else None, (), partial(kc_models_of, run))


def kc_models_of(run: Run) -> tuple[studentmodels.KCModel | None, studentmodels.KCModel | None]:
    """Its own, or else one that covers the same rows. Neither, if it covers every graded row."""
    if run.kc_model:
        return contents.load_kc_model(run.kc_model), None
    alike = Run.objects.filter(version=run.version_id, fingerprint=run.fingerprint).with_known_rows().first()
    if not alike:
        raise InputError("The KC model that gave this run its rows has been deleted.")
    covering = alike.kc_model or alike.rows_of
    return None, contents.load_kc_model(covering) if covering else None


def open_result(
    file: FieldFile, figures: Figures, design: Design, find_afm: Callable[[], Result] | None = None
) -> Result:
    with contents.open_stored(file) as opened:
        return result_from_file(opened, figures, design, find_afm)


def _load(
    run: Run,
    kc_model_name: str | None,
    columns: Iterable[str],
    load_kc_models: Callable[[], tuple[studentmodels.KCModel | None, studentmodels.KCModel | None]],
    find_afm: Callable[[], Result] | None = None,
) -> Result:
    needed = student_model(run.statistical_model).traits.columns
    wanted = frozenset([*columns, *needed])

    def load() -> Result:
        model, rows_of = load_kc_models()
        design = build_design(contents.shared_log(run.version, wanted), model, rows_of=rows_of)
        return open_result(run.estimates_file, run.figures, design, find_afm)

    key = (run.estimates_file.name, kc_model_name, wanted)
    return remembered(key, load, lambda result: len(result.log.rows) * _BYTES_PER_ROW)
