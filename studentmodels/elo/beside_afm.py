"""AFM on the same held-out students as the Elo variants."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from studentmodels.elo.protocols import score
from studentmodels.fitting.contract import Work
from studentmodels.fitting.design import Design
from studentmodels.models import AFM
from studentmodels.models.elo.answers import Answers
from studentmodels.support.progress import Progress

CAVEAT = (
    "Elo has seen each held-out student's earlier answers, and AFM has not: it takes every new student "
    "for an average one. This compares a system that adapts with one that does not, not KC models."
)


def afm_scores(
    design: Design, answers: Answers, splits: Sequence[NDArray[np.bool_]], progress: Progress
) -> NDArray[np.float64]:
    """AFM's scores by run and metric, on the held-out answers that its KC model covers."""
    answer_of_row = np.zeros(len(design.log.rows), np.intp)
    answer_of_row[answers.rows] = np.arange(len(answers.rows))
    fits = AFM.fit_many(design, [~held[design.student] for held in splits], Work(progress=progress))
    tested = (np.flatnonzero(held[design.student]) for held in splits)
    return np.array(
        [
            score(answers, answer_of_row[design.rows[rows]], fit.predict(design, rows, False)[None])[:, 0]
            for rows, fit in zip(tested, fits, strict=True)
        ]
    )
