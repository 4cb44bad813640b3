import json

from typer.testing import CliRunner

from kcboard.cli import app
from tests.text_logs import answers, questions


def test_the_command_ranks_proposed_models(tmp_path):
    (log := tmp_path / "answers.csv").write_text(answers())
    (texts := tmp_path / "questions.csv").write_text(questions())
    options = ["evaluate", str(log), "--texts", str(texts), "--format", "json"]
    assert "without --propose-kc-models" in CliRunner().invoke(app, options).stderr
    ran = CliRunner().invoke(app, [*options, "--propose-kc-models"])
    best = json.loads(ran.stdout)[0]
    assert best["kcs"] == 3
    assert best["name"] in ran.stderr.partition("Made from text:")[2]


def test_the_command_takes_the_encoding_of_the_texts(tmp_path):
    (log := tmp_path / "answers.csv").write_text(answers())
    (texts := tmp_path / "questions.csv").write_text(
        questions().replace("<p>", "<p>Решите задачу "), "cp1251"
    )
    options = ["evaluate", str(log), "--texts", str(texts), "--propose-kc-models"]
    assert "name its encoding" in CliRunner().invoke(app, options).stderr
    assert "Made from text:" in CliRunner().invoke(app, [*options, "--texts-encoding", "cp1251"]).stderr
