import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import psutil
import pytest

from metricspace.inputs.formats.guard import OverBudgetError, run_guarded

MB = 2**20


def guarded(function, *arguments, megabytes=1000, seconds=60):
    return run_guarded(partial(function, *arguments), megabytes * MB, seconds)


def test_the_child_is_kept_and_replaced_if_it_dies():
    pid = guarded(os.getpid)
    assert guarded(os.getpid) == pid != os.getpid()
    child = psutil.Process(pid)
    child.kill()
    child.wait()
    assert guarded(os.getpid) != pid


@pytest.mark.parametrize(
    ("code", "budget"),
    [
        ("b = b'x' * 2**28; import time; time.sleep(30)", {"megabytes": 200}),
        ("while True: pass", {"seconds": 0.05}),
        ("import os; os._exit(1)", {}),
    ],
)
def test_a_call_past_its_budget_is_ended(code, budget):
    pid = guarded(os.getpid)
    with pytest.raises(OverBudgetError):
        guarded(exec, code, **budget)
    assert not psutil.pid_exists(pid)


def test_errors_come_back_and_printing_does_no_harm():
    guarded(os.write, 1, b"noise")
    with pytest.raises(ValueError, match="invalid literal"):
        guarded(int, "x")


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(partial(guarded, abs), range(0, -9, -1))) == list(range(9))


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    pd.DataFrame({"p": [0.5]}).to_parquet(tmp_path / "p.parquet")
    (tmp_path / "script.py").write_text(
        "from pathlib import Path\n"
        "from metricspace.inputs.formats.loading import load_table\n"
        "print(load_table(Path('p.parquet')).names)\n"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-W", "error", "script.py"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("['p']\n", "")
