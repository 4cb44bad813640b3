import pytest

from studentmodels import read_log


@pytest.fixture
def write(tmp_path):
    """Saves bytes, or lines in which ` | ` stands for a tab."""

    def write(*lines, name="log.txt"):
        path = tmp_path / name
        text = lines[0] if lines and isinstance(lines[0], bytes) else "".join(f"{line}\n" for line in lines)
        path.write_bytes(text if isinstance(text, bytes) else text.replace(" | ", "\t").encode())
        return path

    return write


@pytest.fixture
def read(write):
    return lambda *lines, **options: read_log(write(*lines), **options)


@pytest.fixture(scope="session")
def kcs_of_rows():
    def kcs_of_rows(log, name):
        model = log.kc_models[name]
        sets = [*model.set_names(), ()]
        return [sets[number] for number in model.row_sets(log.column("step"))]

    return kcs_of_rows


@pytest.fixture(scope="session")
def content(kcs_of_rows):
    """What a log holds, in a form that can be compared."""

    def content(log, columns=("student", "step", "view", "outcome", "time", "duration")):
        models = {name: kcs_of_rows(log, name) for name in log.kc_models}
        return log.rows.select(columns).to_pydict(), log.students.to_pylist(), log.steps.to_pydict(), models

    return content
