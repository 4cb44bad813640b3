from typer.testing import CliRunner

from kcboard.cli import app
from studentmodels import evaluate_models, read_log
from studentmodels.simulation import simulate_log, write_student_steps


def test_the_command_names_close_models_and_prints_intervals_on_request(tmp_path):
    path = tmp_path / "log.txt"
    write_student_steps(simulate_log(students=6, steps=12, kcs=3, rows=400).log, path)
    plain, detailed = (
        CliRunner().invoke(app, ["evaluate", str(path), *option]).stdout for option in ([], ["--intervals"])
    )
    others = [row for row in evaluate_models(read_log(path)) if "rmse_student" not in row["best"]]
    close = ", ".join(row["name"] for row in others if not row["told_apart_student"])
    assert f"Student: cannot be told from the best: {close}\n" in plain
    bound = f"{others[0]['gap_high_student']:+.4f}]"
    assert (bound in plain, bound in detailed) == (False, True)
