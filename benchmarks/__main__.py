"""Prints one Markdown table of times, each beside a reference measured in the same run."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from django.conf import settings

from benchmarks import table
from benchmarks.baseline import load_baseline
from benchmarks.harness import LARGE_ROWS, Bench
from studentmodels import warm_up

SUITES = (
    "fits",
    "hard_fits",
    "peers",
    "statistical_models",
    "sparse_logistic",
    "knowledge_tracing",
    "boosted",
    "mixed_models",
    "one_answer",
    "search",
    "texts",
    "reading",
    "features",
    "curves",
    "practice",
    "editing",
    "elo",
    "commands",
    "uploads",
    "versions",
    "interfaces",
    "registry",
    "sharing",
    "workers",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("--baseline", type=Path, help="the SciPy baseline script to compare fits with")
    parser.add_argument("--only", nargs="+", choices=(*SUITES, "large"), default=SUITES)
    parser.add_argument("--rows", nargs="+", type=int, default=LARGE_ROWS, help="the sizes for `large`")
    options = parser.parse_args()
    real_data = Path(os.environ.get("KCBOARD_REAL_DATA", "../shared/data")).resolve()
    baseline = load_baseline(options.baseline) if options.baseline else None
    settings.configure()  # Django encodes the uploads.
    warm_up()
    print(table.HEADING)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), real_data, baseline, options.rows)
        for suite in options.only:
            for timing in import_module(f"benchmarks.{suite}").run(bench):
                print(table.line(timing), flush=True)


if __name__ == "__main__":
    main()
