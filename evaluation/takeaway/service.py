"""A run's model: as a file to take away, and following a history that is sent to it."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

from django.http import StreamingHttpResponse

from evaluation.models import Run
from evaluation.runs.results import load_run
from evaluation.runs.service import file_stem
from evaluation.web.downloads import streamed
from registry.memory import remembered
from studentmodels import InputError, model_of
from studentmodels.data.log import Outcome
from studentmodels.takeaway.answers import Time, outcome_of
from studentmodels.takeaway.model import Model
from studentmodels.takeaway.student import Student

MOST_STEPS_FOR_MASTERY = 20_000

_BYTES_PER_STEP = 2_000
_TOO_MANY_STEPS = (
    f"Mastery is left out, because these KCs have over {MOST_STEPS_FOR_MASTERY:,} steps. "
    "Name fewer in `kcs`, or download the model."
)


def download(run: Run) -> StreamingHttpResponse:
    file = BytesIO()
    _model(run).save(file)
    return streamed([file.getvalue()], file_stem(run), "model.json")


def predict(
    run: Run,
    history: Sequence[Mapping[str, Any]],
    candidates: Sequence[str],
    target: float,
    time: Time = None,
    kcs: Sequence[str] | None = None,
) -> dict[str, Any]:
    """The student lives only as long as this call."""
    model = _model(run)
    student, earlier, named_kcs = model.new_student(), [], [*(kcs or ())]
    for number, answer in enumerate(history, 1):
        named_kcs += answer.get("kcs") or ()
        try:
            earlier.append(_take_in(student, answer))
        except InputError as error:
            raise InputError(f"Answer {number:,} of the history: {error}") from error
    is_bounded = student.steps_for_mastery(kcs) <= MOST_STEPS_FOR_MASTERY
    named_steps = [*(answer["step"] for answer in history), *candidates]
    return {
        "predictions": {step: student.predict(step, time) for step in candidates},
        "next_step": student.next_step(candidates, target, time) if candidates else None,
        "mastery": student.mastery(kcs, time) if is_bounded else None,
        "history_predictions": earlier,
        "unknown_steps": sorted({step for step in named_steps if step not in model.steps}),
        "unknown_kcs": sorted({*named_kcs}.difference(model.kcs)),
        "notes": [] if is_bounded else [_TOO_MANY_STEPS],
    }


def _take_in(student: Student, answer: Mapping[str, Any]) -> float | None:
    """Gives the chance that it had, unless it is a study row."""
    beforehand: dict[str, Any] = {name: answer.get(name) for name in ("step", "time", "start_time", "kcs")}
    chance = None if outcome_of(answer["correct"]) is Outcome.STUDY else student.predict(**beforehand)
    student.observe(**answer)
    return chance


def _model(run: Run) -> Model:
    key = "model", run.estimates_file.name, run.kc_model.name if run.kc_model else None
    return remembered(key, lambda: model_of(load_run(run)), lambda model: len(model.steps) * _BYTES_PER_STEP)
