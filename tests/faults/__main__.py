"""`make faults`. docs/failures.md says what it does."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from tests.faults import full_disk, kills, loads, memory, sabotage
from tests.services import Postgres, Redis

_LONGEST_PART_SECONDS = 900


def kill_in_turn(folder, options):
    with kills.trial(folder, options.seed) as trial:
        trial.kill(options.kills)
        print(f"  {options.kills} kills with seed {options.seed}. {trial.summary()}")
        return trial.faults() or sabotage.unnoticed_harm(trial)


def fill_a_laptop(folder, options):
    full_disk.run(folder, {})


def on_a_team_server(scenario):
    def run(folder, options):
        with Postgres(folder) as postgres, Redis(folder) as redis:
            scenario(folder, postgres.environment | redis.environment)

    return run


PARTS = {
    "kills": kill_in_turn,
    "laptop-disk": fill_a_laptop,
    "team-disk": on_a_team_server(full_disk.run),
    "memory": on_a_team_server(memory.run),
    "loads": lambda folder, options: loads.run(folder),
}


def give_up(*_):
    raise TimeoutError(f"This part took over {_LONGEST_PART_SECONDS} s.")


def passes(name, options):
    print(f"{name}:", flush=True)
    folder, started = Path(tempfile.mkdtemp(prefix=f"kcboard-{name}-")), time.monotonic()
    signal.alarm(_LONGEST_PART_SECONDS)
    try:
        faults, verdict = PARTS[name](folder, options) or [], "passed"
    except full_disk.CannotMountError as error:
        faults, verdict = [], f"SKIPPED, since {error},"
    except Exception:
        faults = [traceback.format_exc()]
    signal.alarm(0)
    for fault in faults:
        print(f"  {fault}")
    if faults:
        print(f"  FAILED. The logs are in {folder}", flush=True)
    else:
        print(f"  {verdict} in {time.monotonic() - started:.0f} s", flush=True)
        shutil.rmtree(folder)
    return not faults


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--seed", type=int, default=0, help="Chooses the logs, line speeds and pauses.")
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, give_up)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped too.
    results = [passes(name, options) for name in options.only or PARTS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
