import pytest

from benchmarks import features, interfaces, one_answer, table
from benchmarks.harness import Bench, Timing
from studentmodels.models import STUDENT_MODELS
from studentmodels.simulation import TRUE_MODEL, simulate_log


def test_a_line_has_ratios_of_time_and_memory():
    timing = Timing("fit", "API", "log", 0.05, "baseline", 2.0, 3 * 10**9, 10**9)
    assert table.line(timing) == (
        "| fit | API | log | 50 ms | baseline | 2.00 s | 40 | 3.00 GB (3.00 × the reference's) |"
    )


def test_the_features_suite_runs_on_a_tiny_log(server, tmp_path):
    path = Bench(tmp_path, tmp_path / "absent", None).simulated("tiny", rows=600)
    timings = list(features.time_log("tiny", path, "True", server, None))
    assert {("export predictions", "Python"), ("comparison", "API")} <= {
        (timing.feature, timing.interface) for timing in timings
    }
    assert {table.line(timing).count("|") for timing in timings} == {table.HEADING.splitlines()[0].count("|")}


def test_the_one_answer_suite_times_every_student_model():
    log = simulate_log(students=8, steps=8, kcs=2, rows=200).log
    timings = list(one_answer.time_log("tiny", log, TRUE_MODEL, long_history=10))
    assert len(timings) == len(STUDENT_MODELS)
    assert all(timing.seconds > 0 and timing.reference_seconds > 0 for timing in timings)


@pytest.mark.slow
def test_the_interfaces_suite_sets_each_time_beside_pythons(server, tmp_path):
    shape = {"students": 20, "steps": 60, "kcs": 4, "rows": 800}
    timings = list(interfaces.time_shape(tmp_path, shape, server, None, start=1.0))
    assert {timing.interface for timing in timings} == {"Python", "command", "API"}
    assert all(timing.reference_seconds for timing in timings if timing.interface != "Python")
