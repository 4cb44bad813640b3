"""What every benchmark shares: inputs, timing, and the shape of a line in the table."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from threadpoolctl import threadpool_limits

from studentmodels.simulation import simulate_log, write_student_steps

LARGE_ROWS = (2_000_000, 20_000_000)
_MOST_RUNS, _ENOUGH_SECONDS = 9, 1.5
_LONGEST_COMPILATION = 10  # Seconds. A first run that took less may have been mostly that.


@dataclass(frozen=True)
class Timing:
    feature: str
    interface: str
    input: str
    seconds: float
    reference: str = ""
    """What the time is compared with. It is measured in the same run."""
    reference_seconds: float | None = None
    peak_bytes: int | None = None
    reference_peak_bytes: int | None = None


@dataclass(frozen=True)
class Bench:
    folder: Path
    """For files that the run makes."""
    real_data: Path
    baseline: ModuleType | None
    large_rows: Sequence[int] = LARGE_ROWS

    def real(self, *names: str) -> list[Path]:
        """Those of the real logs that are present."""
        return [path for name in names if (path := self.real_data / name).exists()]

    def simulated(self, name: str, **shape: Any) -> Path:
        """A student-step file whose true KC model is named `True`."""
        path = self.folder / f"{name}.txt"
        if not path.exists():
            write_student_steps(simulate_log(**shape).log, path)
        return path

    def label(self, path: Path) -> str:
        if path.is_relative_to(self.real_data):
            return path.relative_to(self.real_data).as_posix().partition(".")[0]
        return f"simulated: {path.name.partition('.')[0]}"


def first_time(work: Callable[[], object]) -> float:
    """Of one run, for work that a second run would find remembered."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best_time(work: Callable[[], object]) -> float:
    """The shortest of a few runs, or the only one if it is long."""
    times = [first_time(work)]
    if times[0] < _LONGEST_COMPILATION:
        times.append(first_time(work))
    while len(times) < _MOST_RUNS and sum(times) < _ENOUGH_SECONDS:
        times.append(first_time(work))
    return min(times)


def peak_bytes(process: int) -> int | None:
    """The most resident memory that a process has had. Only Linux tells."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{process}/status").read_text()):
            return int(found[1]) * 1024
    return None


def own_cores() -> list[int]:
    """Empty where the system does not tell."""
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


@contextmanager
def one_core(core: int | None = None) -> Iterator[None]:
    """Holds BLAS to one thread, and this thread and its new children to one core where the system allows."""
    cores = own_cores()
    with threadpool_limits(1):
        try:
            if cores:
                os.sched_setaffinity(0, {min(cores) if core is None else core})
            yield
        finally:
            if cores:
                os.sched_setaffinity(0, cores)
