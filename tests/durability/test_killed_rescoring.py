"""A change of settings that is killed leaves every model under the old ones."""

import signal
import subprocess
import sys

import pandas as pd
import pytest

from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.problem_settings import change_settings
from tests.live_server import environment
from tests.made_up import add_problem, noisy_models

# The command, sent SIGKILL after the nth call of a method that it uses.
KILLED = """
import itertools, os, pkgutil, signal, sys
from metricspace.cli.main import main

owner, name, last = pkgutil.resolve_name(sys.argv[1]), sys.argv[2], int(sys.argv[3])
real, calls = getattr(owner, name), itertools.count(1)

def fatal(*arguments, **keywords):
    result = real(*arguments, **keywords)
    return os.kill(os.getpid(), signal.SIGKILL) if next(calls) == last else result

setattr(owner, name, fatal)
main(["settings", "churn", "--prevalence", "0.02", "--weight", "none"])
"""


@pytest.mark.parametrize(
    "moment",
    [
        ("metricspace.workspace.rescoring", "scored_model", "2"),
        ("metricspace.workspace.storage.change:Change", "put_scores", "2"),
        ("metricspace.workspace.storage.files:NewFiles", "sync", "1"),
    ],
    ids=["while scoring", "while writing", "just before the commit"],
)
def test_nothing_is_lost_or_half_changed(explorer, moment):
    catalog, (labels, models) = explorer.catalog, noisy_models(400, forest=0.5, net=1.5)
    ids = add_problem(explorer, labels, models, weight=1.0 + 9 * ~labels)
    version = add_calibrated(explorer, ids[0], "platt")
    problem, scores = catalog.problem("churn"), catalog.table("churn").test
    calibrated, files = catalog.predictions(version)["test"], set(catalog.workspace.glob("files/*"))

    ran = subprocess.run(
        [sys.executable, "-c", KILLED, *moment], env=environment(catalog.workspace)
    )
    assert ran.returncode == -signal.SIGKILL

    catalog.clear_leftovers()
    reopened = type(catalog)(catalog.workspace)
    assert reopened.problem("churn") == problem
    pd.testing.assert_frame_equal(reopened.table("churn").test, scores)
    assert (reopened.predictions(version)["test"] == calibrated).all()
    assert set(catalog.workspace.glob("files/*")) == files
    change_settings(explorer, problem, {"prevalence": 0.02})
    assert (reopened.table("churn").test["APR"] < scores["APR"]).all()
