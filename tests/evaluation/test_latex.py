import subprocess

import pytest

from evaluation.runs import asking
from studentmodels.exporting import to_latex
from tests.external_analyses import add_coin_flips

AWKWARD = [r"[a_b] & 5% \input{x} #1 $2", "*~^|<Élodie> -- “Řihák”", "θ ≥ 0.5 × Δ, λ"]
LONG = ["Textbook skills, split by the shape of the figure " * 4, "Lasso_Model--2019_" * 12, "W" * 200]


@pytest.fixture
def dataset(simulated_dataset, run_jobs):
    dataset = simulated_dataset(students=12, steps=12, kcs=3, rows=400)
    for model, name in zip(dataset.kc_models, AWKWARD, strict=True):
        model.name = name
        model.save()
    for kind in ("pfa", "elo"):
        asking.fit_board(dataset, kind)
    run_jobs()
    return dataset


def latex(api, dataset, **query):
    return api.get(f"/api/datasets/{dataset.pk}/leaderboard/latex/", query).text


def test_a_table_has_its_sorted_column_and_no_empty_one(api, dataset):
    assert r"\shortstack[r]{RMSE\\Student}" in latex(api, dataset)
    assert "Log-likelihood" not in latex(api, dataset)
    assert "Log-likelihood" in latex(api, dataset, ordering="-log_likelihood")
    for kind in ("pfa", "elo"):
        rows = [line for line in latex(api, dataset, statistical_model=kind).splitlines() if " & " in line]
        columns = zip(*(row.split(" & ") for row in rows[-len(AWKWARD) :]), strict=True)
        assert not any(all(cell.startswith("--") for cell in column) for column in columns)


def test_a_table_has_intervals_when_the_page_shows_them(api, dataset):
    rows = api.get(f"/api/datasets/{dataset.pk}/leaderboard/").json()["results"]
    end = f"{max(row['gap_high_item'] for row in rows):+.4f}{{]}}"
    table = api.get(f"/datasets/{dataset.pk}/leaderboard.tex?intervals=1").text
    assert end in table
    assert r"95\% interval" in table
    assert table == latex(api, dataset, intervals="true")
    assert end not in latex(api, dataset)


@pytest.mark.one_database
def test_pdflatex_compiles_every_kind_of_board(api, dataset, program, run_jobs, tmp_path):
    pdflatex = program("pdflatex")
    add_coin_flips(dataset)
    run_jobs()
    rows = api.get(f"/api/datasets/{dataset.pk}/leaderboard/").json()["results"]
    tables = [latex(api, dataset, statistical_model=kind) for kind in ("afm", "pfa", "elo", "ifa", "all")]
    tables += [
        latex(api, dataset, ordering="-auc_student"),
        to_latex(rows * 20),
        latex(api, dataset, intervals="true"),
    ]
    tables.append(to_latex([row | {"name": name} for row, name in zip(rows, LONG, strict=False)]))
    paper = [
        r"\documentclass{article}\usepackage{booktabs,longtable}\textwidth=7in\begin{document}",
        *tables,
    ]
    (tmp_path / "paper.tex").write_text("\n".join([*paper, r"\end{document}"]), encoding="utf-8")
    command = [pdflatex, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False
    )
    assert done.returncode == 0, done.stdout[-2000:]
    assert r"Overfull \hbox" not in done.stdout
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")
