"""Published curves beside an editor's, and a backup and its restore beside a command that only starts."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import httpx

from benchmarks.harness import Bench, Timing, first_time
from benchmarks.inputs import GEOMETRY, LARGE
from benchmarks.serving import running_server, uploaded
from studentmodels.simulation import TRUE_MODEL
from tests.processes import Server


def run(bench: Bench) -> Iterator[Timing]:
    logs = [
        *((path, "Original") for path in bench.real(GEOMETRY)),
        (bench.simulated("large", **LARGE), TRUE_MODEL),
    ]
    with running_server(bench) as server, httpx.Client(base_url=server.url, trust_env=False) as public:
        for path, name in logs:
            dataset, ids = uploaded(server, path)
            server.api(f"datasets/{dataset}/sharing/", "PUT", published="true")
            curves, label = f"kc-models/{ids[name]}/curves/", f"{bench.label(path)}, {name}"
            server.fetch(f"{curves}?max_opportunity=1")  # Loads the result, which all visitors share.
            editors = first_time(partial(server.fetch, curves))
            for interface, address in (("API", f"/api/{curves}"), ("page", f"/{curves}?min_points=2")):
                seconds = first_time(partial(_read, public, address))
                yield Timing("published curves", interface, label, seconds, "an editor's, by API", editors)
        empty, archive = Server(Path(tempfile.mkdtemp(dir=bench.folder))), bench.folder / "backup.zip"
        start = first_time(partial(_command, server, "user", "list"))
        for host, command in ((server, "backup"), (empty, "restore")):
            seconds = first_time(partial(_command, host, command, str(archive)))
            label = f"those logs and their results, {archive.stat().st_size / 1e6:.0f} MB zipped"
            yield Timing(f"kcboard {command}", "command", label, seconds, "kcboard user list", start)


def _read(client: httpx.Client, address: str) -> None:
    client.get(address).raise_for_status()


def _command(server: Any, *arguments: str) -> None:
    server.run(*arguments).check_returncode()
