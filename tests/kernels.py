"""Compiles the kernels of every student model into Numba's cache."""

from studentmodels import compare_student_models, warm_up
from studentmodels.simulation import TRUE_MODEL, simulate_log

warm_up()
compare_student_models(simulate_log(students=12, steps=12, kcs=3, rows=600).log, TRUE_MODEL)
