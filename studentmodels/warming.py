from studentmodels.data.kc_sets import SINGLE_KC
from studentmodels.elo import elo_study
from studentmodels.runs.evaluation import evaluate
from studentmodels.search import SearchSettings, search
from studentmodels.simulation import TRUE_MODEL, simulate_log
from studentmodels.solver.fits import ROWS_WORTH_SINGLES


def warm_up() -> None:
    """Compiles the kernels, or loads them from the disk cache, so that no real work waits for that."""
    log = simulate_log(students=4, steps=4, kcs=2, rows=40, times=False).log
    evaluate(simulate_log(students=4, steps=4, kcs=2, rows=ROWS_WORTH_SINGLES, times=False).log, TRUE_MODEL)
    evaluate(log, None, statistical_model="step_average")
    elo_study(simulate_log(students=4, steps=4, kcs=2, rows=40).log, threads=1)  # With times, for speed.
    search(log, SearchSettings(start=SINGLE_KC, factors=(TRUE_MODEL,), honest_gain=False), threads=1)
