"""One fit beside the same model's fit in pyBKT and in lme4, on one core. A peer that is missing is left out.

lme4 needs `Rscript` on the PATH. pyBKT needs older libraries than ours, so `PYBKT_PYTHON` names the Python
of its own environment. Each peer times its own fit, without starting up or reading the file.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.harness import Bench, Timing, best_time, one_core
from benchmarks.inputs import GEOMETRY
from studentmodels import Log, evaluate, read_log
from studentmodels.fitting.design import build_design

_LME4 = """
library(lme4)
rows <- read.csv(commandArgs(TRUE)[1])
formula <- correct ~ earlier + (earlier | user_id) + (earlier | skill_name)
cat(system.time(glmer(formula, rows, binomial))[["elapsed"]])
"""
_PYBKT = """
import sys, time, pandas
from pyBKT.models import Model
rows = pandas.read_csv(sys.argv[1])
began = time.perf_counter()
Model(seed=0, parallel=False).fit(data=rows)
print(time.perf_counter() - began)
"""


def run(bench: Bench) -> Iterator[Timing]:
    r, python = shutil.which("Rscript"), os.environ.get("PYBKT_PYTHON")
    cases = [
        (GEOMETRY, "Original", "iafm", "lme4", r and [r, "-e", _LME4]),
        (GEOMETRY, "Original", "bkt", "pyBKT", python and [python, "-c", _PYBKT]),
        ("statics.txt.gz", "Skills", "bkt", "pyBKT", python and [python, "-c", _PYBKT]),
    ]
    for name, kc_model, kind, peer, command in cases:
        if not command:
            continue
        for path in bench.real(name):
            log = read_log(path)
            _write_rows(log, kc_model, rows := bench.folder / "peer.csv")
            with one_core():
                ours = best_time(
                    partial(evaluate, log, kc_model, statistical_model=kind, schemes=(), threads=1)
                )
                theirs = subprocess.run([*command, rows], check=True, capture_output=True, text=True).stdout
            yield Timing(f"{kind} fit", "Python", bench.label(path), ours, peer, float(theirs.split()[-1]))


def _write_rows(log: Log, kc_model: str, path: Path) -> None:
    """With pyBKT's headings. These KC models have one KC a step."""
    design = build_design(log, log.kc_model(kc_model))
    columns = {
        "user_id": design.student,
        "skill_name": [f"kc{kc}" for kc in design.kcs.indices],
        "earlier": design.data.counts,
        "correct": design.correct,
    }
    pd.DataFrame(columns).to_csv(path, index_label="order_id")
