from dataclasses import replace

import pandas as pd
import pytest

from studentmodels import evaluate, evaluate_models, read_log
from studentmodels.exporting import student_steps
from studentmodels.exporting.delimited import save
from studentmodels.exporting.latex import to_latex
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.simulation import TRUE_MODEL, demo_log, simulate_log


def test_the_student_step_table_reads_back_as_the_same_log(tmp_path):
    log = demo_log()
    save(student_steps.student_steps_file(log, log.kc_models.values()), tmp_path / "steps.txt")
    again = read_log(tmp_path / "steps.txt")
    assert evaluate_models(again) == evaluate_models(log)
    assert again.rows.slice(0, 500).to_pylist() == log.rows.slice(0, 500).to_pylist()


def test_a_log_of_whole_items_reads_back_too(tmp_path):
    lines = [
        f"u{row % 7},=q{row % 5},{row % 3 % 2},2024-01-{28 - row % 27:02} 10:{row // 2:02}"
        for row in range(100)
    ]
    (tmp_path / "answers.csv").write_text("\n".join(["user_id,item_id,correct,timestamp", *lines, ""]))
    log = read_log(tmp_path / "answers.csv")
    save(student_steps.student_steps_file(log, log.kc_models.values()), tmp_path / "steps.txt")
    assert evaluate_models(read_log(tmp_path / "steps.txt")) == evaluate_models(log)


def test_predictions_stand_beside_their_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(student_steps, "_BATCH_ROWS", 150)
    log = simulate_log(students=12, steps=20, kcs=4, kcs_per_step=(1, 3), rows=700).log
    model = log.kc_models[TRUE_MODEL]
    model.assigned[:3] = -1
    result = evaluate(log, model, seed=2)
    save(student_steps.predictions_file(log, model, result.estimates, result.seed), tmp_path / "steps.txt")
    table = pd.read_csv(tmp_path / "steps.txt", sep="\t", dtype={"Opportunity (True)": str})
    covered, expected = table.dropna(subset="KC (True)"), result.predictions

    assert (len(table), covered.index.tolist()) == (700, expected.index.tolist())
    assert table.drop(covered.index).filter(regex="Opportunity|Rate|Fold").isna().all().all()
    assert covered["Predicted Error Rate (True)"].tolist() == pytest.approx(1 - expected["fitted"])
    for scheme in SCHEMES:
        assert covered[f"Fold ({scheme})"].tolist() == expected[f"fold_{scheme}"].tolist()
        assert covered[f"Held-out Error Rate ({scheme})"].tolist() == pytest.approx(
            1 - expected[f"held_out_{scheme}"], nan_ok=True
        )
    pairs = covered.assign(kc=covered["KC (True)"].str.split("~~")).explode("kc")
    counted = pairs.groupby(["Anon Student Id", "kc"]).cumcount() + 1
    assert covered["Opportunity (True)"].str.split("~~").explode().astype(int).tolist() == counted.tolist()


def test_latex_keeps_names_as_text_and_marks_the_best():
    log = simulate_log(students=12, steps=20, kcs=4, rows=700).log
    name = r"[a_b] & 5% \input{x}"
    rows = evaluate_models(
        replace(log, kc_models={**log.kc_models, name: replace(log.kc_models[TRUE_MODEL], name=name)})
    )
    text = to_latex(rows, ["log_likelihood"])
    assert r"{[}a\_b{]} \& 5\% \textbackslash{}input\{x\} & 4 &" in text
    assert rf"\textbf{{{rows[0]['aic']:,.2f}}}" in text
    assert f"$-${-rows[0]['log_likelihood']:,.2f}" in text
    assert "4 models on 700 observations" in text
    assert r"\begin{longtable}" in to_latex(rows * 12)
