"""Seeded, simulated logs: the demo, and logs of any shape for tests and benchmarks."""

from studentmodels.simulation.demo import DEMO_DESCRIPTIONS, DEMO_TRUE_MODEL, demo_log, write_demo_log
from studentmodels.simulation.random_log import TRUE_MODEL, Simulation, TrueParameters, simulate_log
from studentmodels.simulation.writing import write_student_steps, write_transactions

__all__ = [
    "DEMO_DESCRIPTIONS",
    "DEMO_TRUE_MODEL",
    "TRUE_MODEL",
    "Simulation",
    "TrueParameters",
    "demo_log",
    "simulate_log",
    "write_demo_log",
    "write_student_steps",
    "write_transactions",
]
