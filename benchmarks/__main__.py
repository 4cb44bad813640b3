"""Prints one Markdown table of times, each beside a reference measured in the same run."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from django.conf import settings

from benchmarks.baseline import load_baseline
from benchmarks.harness import Bench, Timing
from studentmodels import warm_up

SUITES = ("fits", "reading", "curves", "editing", "elo")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("--baseline", type=Path, help="the SciPy baseline script to compare fits with")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    options = parser.parse_args()
    real_data = Path(os.environ.get("KCBOARD_REAL_DATA", "../shared/data")).resolve()
    baseline = load_baseline(options.baseline) if options.baseline else None
    settings.configure()  # Django encodes the uploads.
    warm_up()
    print("| Feature | Interface | Input | Time | Reference | Its time | Reference ÷ ours |")
    print("|---|---|---|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for suite in options.only:
            for timing in import_module(f"benchmarks.{suite}").run(Bench(Path(folder), real_data, baseline)):
                print(_line(timing), flush=True)


def _line(timing: Timing) -> str:
    cells = [timing.feature, timing.interface, timing.input, _duration(timing.seconds), "", "", ""]
    if timing.reference_seconds is not None:
        ratio = timing.reference_seconds / timing.seconds
        shown = f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2f}"
        cells[4:] = timing.reference, _duration(timing.reference_seconds), shown
    return f"| {' | '.join(cells)} |"


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


if __name__ == "__main__":
    main()
