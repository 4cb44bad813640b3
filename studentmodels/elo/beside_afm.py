"""AFM on the same held-out students as the Elo variants."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Log
from studentmodels.elo.answers import Answers
from studentmodels.elo.protocols import score
from studentmodels.fitting.design import Design
from studentmodels.fitting.evaluation import predict_held_out
from studentmodels.support.progress import Progress

CAVEAT = (
    "Elo has seen each held-out student's earlier answers, and AFM has not: it takes every new student "
    "for an average one. This compares a system that adapts with one that does not, not KC models."
)


def afm_scores(
    log: Log, design: Design, answers: Answers, splits: Sequence[NDArray[np.bool_]], progress: Progress
) -> NDArray[np.float64]:
    """By run and metric, on the answers that the KC model covers."""
    answer_of_row = np.zeros(len(log.rows), np.intp)
    answer_of_row[answers.rows] = np.arange(len(answers.rows))
    student = log.column("student")[design.rows]
    held_rows = [held[student] for held in splits]
    return np.array(
        [
            score(answers, answer_of_row[design.rows[held]], predicted[None])[:, 0]
            for held, predicted in zip(held_rows, predict_held_out(design, held_rows, progress), strict=True)
        ]
    )
