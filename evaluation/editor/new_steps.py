"""Suggested KCs for a draft's steps that have none, with their evidence."""

from collections.abc import Sequence
from typing import Any

from evaluation.editor.draft_lists import shortened
from evaluation.editor.service import edited
from registry import contents
from registry.memory import remembered
from registry.models import KCModel
from studentmodels.data.kc_sets import steps_without_kc
from studentmodels.data.texts import EMBEDDING, TEXT, given_texts
from studentmodels.editing.edits import Edit
from studentmodels.editing.new_steps import suggest_for
from studentmodels.editing.similar_steps import SimilarSteps

MOST_STEPS = 1000
"""That one request looks at."""


def suggest(parent: KCModel, edits: Sequence[Edit], offset: int, limit: int) -> dict[str, Any]:
    """`offset` and `limit` count the steps without a KC, whether or not they get a suggestion."""
    log = contents.shared_log(parent.dataset)
    draft = edited(parent, edits)
    without_kc = steps_without_kc(draft, log)
    asked = without_kc[offset : offset + limit]
    suggestions = suggest_for(asked, draft, _similar_steps(parent)) if len(asked) else []
    similar = {other.step for each in suggestions for other in each.similar}
    positions = list(similar | {each.step for each in suggestions})
    table = log.steps.select(["hierarchy", "problem", "name"]).append_column(TEXT, given_texts(log.steps))
    steps = dict(zip(positions, table.take(positions).to_pylist() if positions else (), strict=True))

    def described(step: int, kcs: Sequence[str], similarity: float, **more: Any) -> dict[str, Any]:
        named = steps[step] | {TEXT: shortened(steps[step][TEXT])}
        return {"position": step, **named, "kcs": kcs, "similarity": similarity, **more}

    return {
        "steps_without_kc": len(without_kc),
        "next_offset": offset + limit if offset + limit < len(without_kc) else None,
        "results": [
            described(**vars(each), edit=each.edit)
            | {"similar": [described(**vars(step)) for step in each.similar]}
            for each in suggestions
        ],
    }


def _similar_steps(parent: KCModel) -> SimilarSteps:
    return remembered(
        ("similar steps", contents.log_key(parent.dataset)),
        lambda: SimilarSteps(contents.shared_log(parent.dataset, [EMBEDDING])),
        lambda similar: similar.nbytes,
    )
