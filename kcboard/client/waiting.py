"""Polling, with a progress bar on standard error."""

import time
from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.progress import Progress

from kcboard.client.connection import KCBoardError

Answer = dict[str, Any]
UNFINISHED = ("waiting", "running")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0


def poll(
    label: str, ask: Callable[[], Answer], share: Callable[[Answer], float | None], timeout: float | None
) -> Answer:
    """Asks until `share`, the part of the work that is done, is None. Gives the last answer."""
    started, pause = time.monotonic(), _FIRST_PAUSE
    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1)
        while (done := share(answer := ask())) is not None:
            bar.update(task, completed=done)
            if timeout is not None and time.monotonic() - started >= timeout:
                raise KCBoardError(f"{label} has not finished after {timeout:g} s. It goes on at the server.")
            time.sleep(pause)
            pause = min(pause * 1.3, _LONGEST_PAUSE)
        bar.update(task, completed=1)
    return answer


def board_share(board: Answer) -> float | None:
    if not board["pending"]:
        return None
    finished = len(board["results"])
    running = sum(job["progress"] for job in board["jobs"] if job["state"] in UNFINISHED)
    return (finished + running) / (finished + board["pending"])


def analysis_share(analysis: Answer) -> float | None:
    return analysis["progress"] if analysis["status"] in UNFINISHED else None


def refit_share(comparison: Answer) -> float | None:
    return comparison["refit"]["progress"] if comparison["status"] == "refitting" else None
