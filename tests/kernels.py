"""Compiles the kernels of every student model into Numba's cache."""

import pandas as pd

from studentmodels import compare_student_models, evaluate, read_log, warm_up
from studentmodels.data.kc_sets import SINGLE_KC
from studentmodels.simulation import TRUE_MODEL, simulate_log

warm_up()
compare_student_models(simulate_log(students=12, steps=12, kcs=3, rows=600).log, TRUE_MODEL)

# Study rows give IFA a third slope, and the solver is compiled for each number of slopes.
outcomes = ("study", "incorrect", "correct")
rows = [
    (f"s{student}", f"q{step}", outcomes[(student + step) % 3]) for student in range(6) for step in range(6)
]
evaluate(
    read_log(pd.DataFrame(rows, columns=["student", "item", "outcome"])), SINGLE_KC, statistical_model="ifa"
)
