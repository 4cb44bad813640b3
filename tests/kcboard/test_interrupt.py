import signal
import subprocess
import sys

from tests.processes import PATIENCE_SECONDS

ENDLESS_COMMAND = """
import time, typer
from kcboard.cli.output import progress_bar
from studentmodels.support.threads import thread_pool

def work(progress, number):
    print(number, flush=True)
    while True:
        progress(0.5)
        time.sleep(0.01)

def command():
    with progress_bar("Working") as progress, thread_pool(2) as pool:
        futures = [pool.submit(work, progress, number) for number in range(50)]
        print("queued", flush=True)
        while not futures[0].done():  # Python misses a signal that comes just as an endless wait begins.
            time.sleep(0.01)

typer.run(command)
"""


def test_ctrl_c_stops_running_threads_without_a_traceback():
    command = [sys.executable, "-c", ENDLESS_COMMAND]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stdout if "queued" in line)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
    assert (process.returncode, errors) == (130, "")
