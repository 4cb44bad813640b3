"""A KC model's stored AFM result, as `studentmodels` knows it."""

from collections.abc import Iterable

from django.core.exceptions import PermissionDenied

import studentmodels
from evaluation.models import FIGURES, Result
from registry import contents
from registry.memory import remembered
from registry.models import Dataset, KCModel
from studentmodels import InputError
from studentmodels.fitting.estimates import Estimates, load_estimates

_BYTES_PER_ROW = 60  # With the design and the predictions, once they are asked for.


def load_result(model: KCModel, columns: Iterable[str] = ()) -> studentmodels.Result:
    """Its log has the optional `columns`. Raises `InputError` until the model is fitted."""
    stored, wanted = finished_result(model), frozenset(columns)

    def load() -> studentmodels.Result:
        estimates = estimates_of(stored)
        return studentmodels.Result(
            name=model.name,
            found_by_search=model.found_by_search,
            log=contents.shared_log(model.dataset, wanted),
            model=contents.load_kc_model(model),
            estimates=estimates,
            coefficients=estimates.parameters,
            **{field: getattr(stored, field) for field in FIGURES},
        )

    key = (stored.estimates_file.name, model.name, wanted)
    return remembered(key, load, lambda result: len(result.log.rows) * _BYTES_PER_ROW)


def finished_result(model: KCModel) -> Result:
    if result := Result.objects.afm().filter(kc_model=model).first():
        return result
    raise InputError(f"“{model.name}” has not been fitted yet.")


def shown_result(model: KCModel) -> Result:
    """The same, unless it covers too few students for the user for whom the dataset was found."""
    result = finished_result(model)
    require_students(model.dataset, result.students, f"“{model.name}” covers")
    return result


def require_students(dataset: Dataset, students: int, subject: str) -> None:
    """`subject` begins the refusal's sentence."""
    if students < dataset.fewest_students:
        raise PermissionDenied(
            f"{subject} fewer than {dataset.fewest_students} students, so the figures are only for editors."
        )


def estimates_of(result: Result) -> Estimates:
    with contents.open_stored(result.estimates_file) as file:
        return load_estimates(file)
