"""A sparse, compiled Newton solver that fits eight subsets of the rows in each pass over them."""

from studentmodels.solver.lanes import WIDTH
from studentmodels.solver.newton import Fit, Solver
from studentmodels.solver.structure import Observations

__all__ = ["WIDTH", "Fit", "Observations", "Solver"]
