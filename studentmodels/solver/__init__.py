"""A sparse, compiled Newton solver that fits eight subsets of the rows in each pass over them."""

from studentmodels.solver.batch import Fit, Goal
from studentmodels.solver.fits import Solver
from studentmodels.solver.lanes import WIDTH
from studentmodels.solver.structure import Observations

__all__ = ["WIDTH", "Fit", "Goal", "Observations", "Solver"]
