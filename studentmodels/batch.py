"""Evaluate many KC models of one log."""

import warnings
from collections.abc import Callable, Iterable

from studentmodels.errors import InputError
from studentmodels.evaluation import ROWS_WORTH_A_THREAD, evaluate
from studentmodels.folds import deal_folds
from studentmodels.leaderboard import Row, rank_models
from studentmodels.log import Log
from studentmodels.progress import Progress, ignore_progress
from studentmodels.threads import thread_pool, usable_cores


def evaluate_models(
    log: Log,
    names: Iterable[str] | None = None,
    *,
    seed: int = 0,
    progress: Progress = ignore_progress,
    on_skipped: Callable[[str], None] = warnings.warn,
) -> list[Row]:
    """The leaderboard of the named models, or of all that can be fitted, as rows for a data frame."""
    names = [names] if isinstance(names, str) else names
    models = [log.kc_model(name) for name in dict.fromkeys(names or log.kc_models)]
    deal_folds(log, seed)
    shares = [0.0] * len(models)
    # A large log spreads each model's folds over the cores, which needs less memory.
    small = len(log.rows) < 2 * ROWS_WORTH_A_THREAD

    def figures(number: int) -> Row | None:
        def report(share: float) -> None:
            shares[number] = share
            progress(sum(shares) / len(shares))

        try:
            return evaluate(log, models[number], seed=seed, progress=report).as_row()
        except InputError as error:
            if names:
                raise
            on_skipped(str(error))
            return None

    with thread_pool(min(usable_cores(), len(models)) if small else 1) as pool:
        return rank_models(filter(None, pool.map(figures, range(len(models)))))
