"""A KC model's stored result."""

from evaluation.models import Result
from registry.contents import open_stored
from registry.models import KCModel
from studentmodels import InputError
from studentmodels.estimates import Estimates, load_estimates


def finished_result(model: KCModel) -> Result:
    if result := Result.objects.filter(kc_model=model).first():
        return result
    raise InputError(f"“{model.name}” has not been fitted yet.")


def estimates_of(result: Result) -> Estimates:
    with open_stored(result.estimates_file) as file:
        return load_estimates(file)
