"""Whole commands, beside a process that only imports the third-party modules that they load."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.metadata import packages_distributions
from pathlib import Path

from benchmarks.harness import Bench, Timing, best_time, first_time
from benchmarks.inputs import GEOMETRY
from benchmarks.serving import uploaded
from studentmodels.simulation import TRUE_MODEL
from tests.processes import SCRIPTS, Server

_OURS = {"kcboard", "studentmodels", "evaluation", "registry", "jobs"}
_LIST_MODULES = """import sys
from kcboard.cli import app
app(sys.argv[2:], standalone_mode=False)
with open(sys.argv[1], "w") as file:
    print(*(name for name, module in sys.modules.copy().items() if getattr(module, "__file__", 0)), file=file)
"""


def run(bench: Bench) -> Iterator[Timing]:
    small = bench.simulated("small")
    for path, model in [(path, "Original") for path in bench.real(GEOMETRY)] or [(small, TRUE_MODEL)]:
        yield time_command(bench, f"{bench.label(path)}, {model}", "evaluate", str(path), "--model", model)
    for path in bench.real("geography/answers.csv.gz") or [small]:
        yield time_command(bench, bench.label(path), "elo", str(path))
    yield _first_upload(bench, small)


def time_command(bench: Bench, label: str, *arguments: str) -> Timing:
    # This first run also fills Numba's cache.
    call(sys.executable, "-c", _LIST_MODULES, listed := bench.folder / "modules.txt", *arguments)
    libraries = packages_distributions().keys() - _OURS
    modules = [name for name in listed.read_text().split() if name.partition(".")[0] in libraries]
    imports = "import sys\nfor name in sys.argv[1:]: __import__(name)"
    ours = best_time(partial(call, SCRIPTS / "kcboard", *arguments))
    theirs = best_time(partial(call, sys.executable, "-c", imports, *modules))
    return Timing(f"kcboard {arguments[0]}", "command", label, ours, "importing its libraries", theirs)


def call(*command: str | Path) -> None:
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise RuntimeError(done.stderr)


def _first_upload(bench: Bench, path: Path) -> Timing:
    server = Server(Path(tempfile.mkdtemp(dir=bench.folder)))
    try:
        # The first start fills the caches and gives the token, so that neither is timed.
        uploaded(server.start(), path)
        server.kill()
        server.start()
        first, later = first_time(lambda: uploaded(server, path)), best_time(lambda: uploaded(server, path))
    finally:
        server.kill()
    return Timing("first upload after a start", "API", bench.label(path), first, "a later upload", later)
