import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from registry.memory import remembered
from studentmodels.fitting.design import build_design
from studentmodels.simulation import simulate_log
from studentmodels.support import once
from studentmodels.support.caching import cached_property

THREADS = 4


def in_memory(make):
    return lambda: remembered(make, make, lambda _: 0)


def on_a_design(make):
    design = build_design(simulate_log(rows=200).log, None)
    return lambda: design.derived("key", make)


def as_a_property(make):
    class Report:
        table = cached_property(lambda _: make())

    report = Report()
    return lambda: report.table


@pytest.mark.parametrize(
    ("keep", "module"),
    [
        (in_memory, "registry.memory"),
        (on_a_design, "studentmodels.fitting.design"),
        (as_a_property, "studentmodels.support.caching"),
    ],
)
def test_simultaneous_readers_share_one_computation(monkeypatch, keep, module):
    made, asking, all_have_asked = [], [], threading.Event()

    def make():
        assert all_have_asked.wait(60)
        made.append(object())
        return made[-1]

    def counting_lock(key):
        asking.append(key)
        if len(asking) == THREADS:
            all_have_asked.set()
        return once.lock_for(key)

    read = keep(make)
    monkeypatch.setattr(f"{module}.lock_for", counting_lock)
    with ThreadPoolExecutor(THREADS) as pool:
        answers = list(pool.map(lambda _: read(), range(THREADS)))
    assert answers == made * THREADS


def test_a_slow_value_holds_up_no_other_and_a_failure_is_not_kept():
    def fail():
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(in_memory(lambda: "other")).result(timeout=60) == "other"
        raise MemoryError

    with pytest.raises(MemoryError):
        remembered(fail, fail, len)
    assert remembered(fail, lambda: "made", len) == "made"
