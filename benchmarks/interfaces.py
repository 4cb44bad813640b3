"""Student models, practice, versions, saved models and texts: each interface beside the same work in Python.

Everything is timed once, as a user first meets it, since results and the server remember their work.
A command's reference includes the time that `kcboard evaluate` takes on a tiny log.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

import studentmodels as sm
from benchmarks.commands import call
from benchmarks.harness import Bench, Timing, first_time
from benchmarks.serving import running_server, signed_in_page, uploaded, whole_board
from benchmarks.versions import cut_by_time
from kcboard.client import Client
from studentmodels.data.kc_sets import model_from_lists
from studentmodels.practice.heat_map import heat_map
from studentmodels.ranking.choosing import usual_models
from studentmodels.simulation import TRUE_MODEL, simulate_log, write_student_steps
from studentmodels.simulation.question_bank import word_bank
from tests.processes import SCRIPTS

_SHAPES: tuple[dict[str, Any], ...] = (
    {"students": 37, "steps": 260, "kcs": 23, "rows": 5_000, "skew": 0.6},
    {"students": 4_200, "steps": 1_900, "kcs": 110, "rows": 300_000, "skew": 0.9},
)
_PARTIAL = "Partial"
"""The true KC model, less every tenth step."""
_MOST_COST = 10_000_000
"""Rows times a student model's cost. It keeps boosted trees off the large log, to save time."""
_HISTORY, _CANDIDATES = 200, 50
_PATIENCE_MS = 120_000

Work = Callable[[], object]


def run(bench: Bench) -> Iterator[Timing]:
    with running_server(bench) as server, signed_in_page(server) as page:
        tiny = simulate_log(rows=500).log
        # So that no time in Python includes compiling or importing.
        sm.evaluate_models(tiny, [TRUE_MODEL], statistical_model="all", schemes=[])
        sm.group_texts(word_bank(50, 5)[0], 5)
        evaluate = partial(call, SCRIPTS / "kcboard", "evaluate", bench.simulated("first", rows=500))
        start = first_time(evaluate)
        for shape in _SHAPES:
            yield from time_shape(bench.folder, shape, server, page, start)


def time_shape(
    folder: Path, shape: dict[str, Any], server: Any, page: Page | None, start: float
) -> Iterator[Timing]:
    path, later, whole, questions = _write_files(folder, shape)
    label = f"simulated: {shape['rows']:,} rows, {shape['steps']:,} steps"
    by_api, by_page = _Upload(*uploaded(server, path)), _Upload(*uploaded(server, path))
    case = _Case(label, path, sm.read_log(path), Client(server.url, token=server.token), page, start)
    yield from _practice(case, by_api, by_page)
    yield from _versions(case, by_api, by_page, later)
    case = replace(case, path=whole, log=sm.read_log(whole))
    by_api, by_page = (each.newest(server) for each in (by_api, by_page))
    yield from _texts(case, by_api, by_page, questions)
    yield from _student_models(case, by_api, by_page)


@dataclass(frozen=True)
class _Upload:
    """The API and the pages each have their own, so that neither finds the other's work remembered."""

    dataset: int
    models: dict[str, int]

    def newest(self, server: Any) -> "_Upload":
        """Each version has its own KC models."""
        return replace(self, models={row["name"]: row["id"] for row in whole_board(server, self.dataset)})


@dataclass(frozen=True)
class _Case:
    label: str
    path: Path
    log: sm.Log
    client: Client
    page: Any
    start: float
    """Seconds that a command takes with next to no work."""

    def timed(
        self,
        feature: str,
        python: Work,
        api: Work | None = None,
        page: Work | None = None,
        options: list[str | Path] | None = None,
    ) -> Iterator[Timing]:
        """`options` are those of `kcboard evaluate`."""
        seconds = first_time(python)
        yield Timing(feature, "Python", self.label, seconds)
        if options:
            command = first_time(partial(call, SCRIPTS / "kcboard", "evaluate", self.path, *options))
            yield Timing(feature, "command", self.label, command, "Python and a start", seconds + self.start)
        for interface, work in (("API", api), ("page", self.page and page)):
            if work:
                yield Timing(feature, interface, self.label, first_time(work), "Python", seconds)

    def visit(self, address: str) -> None:
        if not self.page.goto(address, timeout=_PATIENCE_MS).ok:
            raise RuntimeError(f"{address} did not open.")
        self.settle()

    def press(self, button: str) -> None:
        with self.page.expect_navigation(timeout=_PATIENCE_MS):
            self.page.get_by_role("button", name=button, exact=True).click()
        self.settle()

    def settle(self) -> None:
        self.page.wait_for_selector("#live[data-live]", state="detached", timeout=_PATIENCE_MS)


def _write_files(folder: Path, shape: dict[str, Any]) -> tuple[Path, Path, Path, Path]:
    """A log, a tenth more rows, both together, and the steps' texts."""
    log = simulate_log(**shape, kcs_per_step=(1, 2), seed=20).log
    texts, topics = word_bank(shape["steps"], shape["kcs"])
    lists = [[str(topic)] if step % 10 else [] for step, topic in enumerate(topics)]
    models = {TRUE_MODEL: log.kc_model(TRUE_MODEL), _PARTIAL: model_from_lists(_PARTIAL, lists)}
    write_student_steps(replace(log, kc_models=models), whole := folder / "interfaces.txt")
    steps = log.steps.select(["problem", "name"]).to_pandas().set_axis(["Problem Name", "Step Name"], axis=1)
    steps.assign(Text=texts).to_csv(questions := folder / "questions.csv", index=False)
    return *cut_by_time(whole, folder), whole, questions


def _practice(case: _Case, by_api: _Upload, by_page: _Upload) -> Iterator[Timing]:
    result, get = sm.evaluate(case.log, TRUE_MODEL, schemes=[]), case.client.get
    api, pages = f"kc-models/{by_api.models[TRUE_MODEL]}", f"/kc-models/{by_page.models[TRUE_MODEL]}"
    yield from case.timed(
        "values, with evidence of learning",
        lambda: sm.model_values(result),
        lambda: get(f"{api}/values/"),
        lambda: case.visit(f"{pages}/values/"),
    )
    reports = []
    yield from case.timed(
        "practice: KCs",
        lambda: reports.append(sm.practice_report(result)),
        lambda: get(f"{api}/practice/"),
        lambda: case.visit(f"{pages}/practice/"),
    )
    (report,) = reports
    yield from case.timed(
        "practice: heat map",
        lambda: heat_map(report),
        page=lambda: case.visit(f"{pages}/practice/students/"),
    )
    yield from case.timed(
        "practice: one student",
        lambda: [report.answers(row) for row in report.mastery.query("student_number == 3").index],
        lambda: get(f"{api}/practice/mastery/", student_number=3),
        lambda: case.visit(f"{pages}/practice/students/3/"),
    )
    yield from case.timed(
        "practice: mastery as JSON",
        lambda: json.loads(report.mastery.to_json(orient="records")),
        lambda: get(f"{api}/practice/mastery/"),
    )
    yield from case.timed(
        "practice: mastery as CSV",
        lambda: report.mastery.to_csv(),
        lambda: case.client.download(f"{api}/practice/mastery.csv", case.path.with_name("mastery.csv")),
    )


def _versions(case: _Case, by_api: _Upload, by_page: _Upload, later: Path) -> Iterator[Timing]:
    client, earlier = case.client, case.log
    before = {name: sm.evaluate(earlier, name, schemes=[]) for name in earlier.kc_models}

    def in_python() -> None:
        log = sm.append_log(earlier, sm.read_log(later))
        sm.evaluate_models(log)
        sm.log_changes(earlier, log)
        sm.score_on_new_rows(list(before.values()), log)
        sm.kc_changes(*map(sm.model_values, (before[TRUE_MODEL], sm.evaluate(log, TRUE_MODEL, schemes=[]))))

    def through_the_api() -> None:
        client.add_data(by_api.dataset, later)
        client.changes(by_api.dataset)

    def on_the_page() -> None:
        case.visit(f"/datasets/{by_page.dataset}/versions/new/")
        case.page.set_input_files("input[type=file]", later)
        case.press("Upload and evaluate")

    yield from case.timed("add a tenth more rows, to What changed", in_python, through_the_api, on_the_page)


def _texts(case: _Case, by_api: _Upload, by_page: _Upload, questions: Path) -> Iterator[Timing]:
    client, log = case.client, sm.add_texts(case.log, questions)

    def in_python() -> None:
        models = {
            model.name: model for model in sm.propose_kc_models(sm.add_texts(case.log, questions)).models
        }
        sm.evaluate_models(replace(log, kc_models=models))

    def through_the_api() -> None:
        client.add_texts(by_api.dataset, questions)
        client.propose_kc_models(by_api.dataset)
        client.wait(by_api.dataset)

    def on_the_pages() -> None:
        case.visit(f"/datasets/{by_page.dataset}/proposals/")
        case.page.set_input_files("input[type=file]", questions)
        case.press("Propose KC models")
        case.visit(f"/datasets/{by_page.dataset}/")

    def suggest_in_the_editor() -> None:
        case.page.click("#suggest-kcs")
        case.page.wait_for_selector("#suggest-kcs", state="hidden", timeout=_PATIENCE_MS)

    options: list[str | Path] = ["--texts", questions, "--propose-kc-models", "--model", "Single-KC"]
    yield from case.timed(
        "propose KC models, and fit them", in_python, through_the_api, on_the_pages, options
    )
    if case.page:
        case.visit(f"/kc-models/{by_page.models[_PARTIAL]}/editor/")
        case.page.wait_for_selector("#suggest-kcs", timeout=_PATIENCE_MS)
    yield from case.timed(
        "suggest KCs",
        lambda: sm.suggest_kcs(log, _PARTIAL),
        lambda: client.post(f"kc-models/{by_api.models[_PARTIAL]}/suggested-kcs/", edits=[]),
        suggest_in_the_editor,
    )


def _student_models(case: _Case, by_api: _Upload, by_page: _Upload) -> Iterator[Timing]:
    client, log = case.client, case.log
    usual = usual_models(log.rows.column_names)
    kinds = [kind for kind in usual if kind.traits.cost * len(log.rows) <= _MOST_COST]
    board_page = f"/datasets/{by_page.dataset}/student-models/"

    def on_the_page() -> None:
        case.visit(board_page)
        case.press("Compare student models")

    def fit_each() -> None:
        for kind in kinds:
            client.post(f"kc-models/{by_api.models[TRUE_MODEL]}/fits/", statistical_model=kind.name)
        client.student_models(by_api.dataset)

    if kinds == usual:
        yield from case.timed(
            "compare student models",
            lambda: sm.compare_student_models(log, TRUE_MODEL),
            lambda: client.compare_student_models(by_api.dataset, TRUE_MODEL),
            on_the_page,
            ["--compare-student-models", "--model", TRUE_MODEL],
        )
    else:
        in_python = partial(sm.evaluate_models, log, [TRUE_MODEL], statistical_model=kinds)
        yield from case.timed("compare student models, without boosted trees", in_python, fit_each)
    rows = client.get(f"datasets/{by_api.dataset}/leaderboard/", statistical_model="all")["results"]
    yield from case.timed(
        "student-model board",
        lambda: sm.rank_models(rows),
        lambda: client.student_models(by_api.dataset),
        lambda: case.visit(f"/datasets/{by_api.dataset}/student-models/"),
    )
    runs = {(row["id"], row["statistical_model"]): row["run_id"] for row in rows if row["group"] == 1}
    for kind in kinds:
        kc_model = None if kind.traits.kcs == "unused" else TRUE_MODEL
        yield from _one_run(case, kind, kc_model, runs[by_api.models.get(kc_model or ""), kind.name])


def _one_run(case: _Case, kind: sm.StudentModel, kc_model: str | None, run: int) -> Iterator[Timing]:
    traits, client, file = kind.traits, case.client, case.path.with_name("model.json")
    result = sm.evaluate(case.log, kc_model, statistical_model=kind, schemes=[])
    yield from case.timed(
        f"{traits.label}: its run",
        result.exhibits,
        lambda: client.get(f"runs/{run}/"),
        lambda: case.visit(f"/runs/{run}/"),
    )

    def save_and_load() -> None:
        sm.model_of(result).save(file)
        sm.load_model(file)

    yield from case.timed(
        f"{traits.label}: save and load",
        save_and_load,
        lambda: sm.load_model(client.download_model(run, file)),
    )
    model = sm.load_model(file)
    steps = list(model.steps)
    history = [
        {"step": steps[at % len(steps)], "correct": at % 3 > 0, "time": 60.0 * at} for at in range(_HISTORY)
    ]

    def predict() -> None:
        student = model.new_student()
        for answer in history:
            student.predict(answer["step"], answer["time"])
            student.observe(**answer)
        student.next_step(steps[:_CANDIDATES])
        student.mastery()

    yield from case.timed(
        f"{traits.label}: predict after {_HISTORY} answers",
        predict,
        lambda: client.predict(run, history, steps[:_CANDIDATES]),
    )
