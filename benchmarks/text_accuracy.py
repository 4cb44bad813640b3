"""Prints how good the KC models made from text are, and how often they claim something on coin flips."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.metrics import adjusted_mutual_info_score

from studentmodels import KCModel, Log, evaluate, group_texts, propose_kc_models, read_log
from studentmodels.data.kc_model import NO_KC
from studentmodels.data.kc_sets import SINGLE_KC, assign_rows
from studentmodels.data.texts import with_texts
from studentmodels.simulation import simulate_log
from studentmodels.simulation.question_bank import SCRIPTS, formula_bank, word_bank

_LOGS = {
    "geometry/transactions.txt.gz": "Original",
    "chinese/student-steps.txt": "Default",
    "kddcup-sample.txt.gz": "Default",
}
_DEALS, _TRIALS, _STEPS = 5, 200, 100


def main() -> None:
    real_data = Path(os.environ.get("KCBOARD_REAL_DATA", "../shared/data"))
    banks = {script: word_bank(630, 30, script) for script in SCRIPTS} | {"formulas": formula_bank(630)}
    if (path := real_data / "elearning/questions.csv").exists():
        questions = pd.read_csv(path)
        banks["elearning"] = questions["text"].tolist(), questions["expert_kc"].tolist()
    for name, (texts, truth) in banks.items():
        print(f"{name}: AMI {adjusted_mutual_info_score(truth, group_texts(texts, len(set(truth)))):.3f}")
    for name, own in _LOGS.items():
        if (path := real_data / name).exists():
            log = read_log(path)
            rmses = np.mean([_rmses(log, log.kc_model(own), seed) for seed in range(_DEALS)], axis=0)
            print(f"{name}: RMSE of the best proposed, {own} and {SINGLE_KC}:", rmses.round(4))
    _coin_flips()


def _rmses(log: Log, own: KCModel, seed: int) -> list[float]:
    """On unseen steps, over the rows that the log's own model covers."""
    steps, covered = log.column("step"), log.covered_by(own)
    models = propose_kc_models(log, seed=seed).models[0], own, log.kc_model(SINGLE_KC)
    shared = (
        assign_rows(each, np.where(covered, each.row_sets(steps), NO_KC), steps, len(log.steps))
        for each in models
    )
    return [evaluate(log, each, schemes=["item"], seed=seed).as_row()["rmse_item"] for each in shared]


def _coin_flips() -> None:
    """Each step has a coin of its own bias, which has nothing to do with its text."""
    log = with_texts(simulate_log(students=40, steps=_STEPS, rows=4000).log, word_bank(_STEPS, 10)[0])
    random, claims, choices = np.random.default_rng(0), 0, set()
    for _ in range(_TRIALS):
        heads = random.random(len(log.rows)) < random.uniform(0.2, 0.8, _STEPS)[log.column("step")]
        rows = log.rows.drop_columns("outcome").append_column("outcome", pa.array(heads.astype(np.int8)))
        tried = propose_kc_models(replace(log, rows=rows)).tried
        claims += any(each.beats_single_kc for each in tried)
        choices.add(tuple(each.name for each in tried if each.proposed))
    print(f"coin flips: {claims} of {_TRIALS} logs claimed a gain. The sets of models proposed:", *choices)


if __name__ == "__main__":
    main()
