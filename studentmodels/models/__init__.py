"""The student models that a name can choose. A new one needs a file here and a place in this list."""

from studentmodels.errors import InputError
from studentmodels.fitting.contract import StudentModel
from studentmodels.fitting.figures import EXTERNAL
from studentmodels.models.bkt.model import BKT, BKT_FORGETTING
from studentmodels.models.boosted.model import BOOSTED
from studentmodels.models.elo.model import Elo
from studentmodels.models.logistic.family import AFM, IFA, PFA
from studentmodels.models.mixed.family import AFM_STEPS, IAFM, RASCH
from studentmodels.models.sparse.family import BEST_LR, DAS3H
from studentmodels.models.step_average import STEP_AVERAGE
from studentmodels.support.wording import quoted

EVERY_MODEL = "all"
"""In place of a student model's name, it chooses the board of them all."""

STUDENT_MODELS: dict[str, StudentModel] = {}


def register(model: StudentModel) -> None:
    """Lets this process choose the model by its name."""
    name = model.name
    if not (name.isascii() and name.isidentifier() and name.islower() and len(name) <= 20):
        raise InputError("A student model's name is up to 20 lower-case letters, digits and underscores.")
    if name in (*STUDENT_MODELS, EVERY_MODEL, EXTERNAL):
        raise InputError(f"The name {quoted(name)} is taken.")
    STUDENT_MODELS[name] = model


def student_model(chosen: str | StudentModel) -> StudentModel:
    """The model of this name. Any object that meets the protocol stands for itself."""
    if not isinstance(chosen, str):
        lacking = [each for each in ("name", "traits", "fit_many", "load") if not hasattr(chosen, each)]
        if lacking or isinstance(chosen, type):
            cause = f"This one lacks {', '.join(lacking)}." if lacking else "Give an instance, not its class."
            raise InputError(f"A student model is a name, or an object that meets the protocol. {cause}")
        return chosen
    if chosen.lower() not in STUDENT_MODELS:
        raise InputError(
            f"There is no statistical model {quoted(chosen)}. Choose from: {', '.join(STUDENT_MODELS)}."
        )
    return STUDENT_MODELS[chosen.lower()]


def label_of(name: str) -> str:
    """Also of a model that this process does not know."""
    return STUDENT_MODELS[name].traits.label if name in STUDENT_MODELS else name


for _model in (
    AFM,
    PFA,
    IFA,
    AFM_STEPS,
    IAFM,
    BKT,
    BKT_FORGETTING,
    BEST_LR,
    DAS3H,
    Elo(),
    BOOSTED,
    RASCH,
    STEP_AVERAGE,
):
    register(_model)
