"""Kill a migration or a rescoring at random moments, and see what state each kill leaves."""

import multiprocessing
import random
import shutil
import signal
import sqlite3
import statistics
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.problem_settings import change_settings
from metricspace.workspace.storage.catalog import Catalog
from metricspace.workspace.storage.database import Database
from metricspace.workspace.storage.migrations import MIGRATIONS
from tests.made_up import add_problem, noisy_models

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "workspace-1"
UNDONE, DONE, DAMAGED = "as before", "as after", "damaged"


def kill_during_migration(folder, kills):
    return _outcomes(FORMAT_1, folder / "migrated", _migrate, _migration_state, kills)


def kill_during_rescoring(folder, kills):
    explorer = Explorer(Catalog(folder / "scored"))
    labels, models = noisy_models(400, forest=0.5, net=1.5, tree=1.0, knn=2.0)
    ids = add_problem(explorer, labels, models, weight=1.0 + 9 * ~labels)
    add_calibrated(explorer, ids[0], "platt")
    return _outcomes(folder / "scored", folder / "rescored", _rescore, _rescoring_state, kills)


def _migrate(workspace):
    Database(workspace).upgrade()


def _migration_state(workspace):
    """The format, and all that is stored once the next start has finished the migration."""
    database = Database(workspace)
    found = database.stored_format()
    database.upgrade()
    Catalog(workspace).clear_leftovers()
    assert database.stored_format() == len(MIGRATIONS)
    files = {path: path.read_bytes() for path in workspace.glob("files/**/*") if path.is_file()}
    return found, _dump(database.path), _dump(workspace / "backups" / "format-1.sqlite"), files


def _dump(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA integrity_check").fetchall(), list(db.iterdump())


def _rescore(workspace):
    explorer = Explorer(Catalog(workspace))
    change_settings(explorer, explorer.catalog.problem("churn"), {"prevalence": 0.02})


def _rescoring_state(workspace):
    catalog = Catalog(workspace)
    catalog.clear_leftovers()
    scores = catalog.table("churn").test
    predictions = [catalog.predictions(model)["test"].tolist() for model in scores.index]
    files = len(list(workspace.glob("files/*")))
    return catalog.problem("churn"), scores.to_csv(), predictions, files


def _outcomes(original, workspace, work, state_of, kills):
    """How many kills left the state from before the work, that from after it, and any other."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    seconds = context.Value("d", lock=False)

    def start_afresh():
        shutil.rmtree(workspace, ignore_errors=True)
        shutil.copytree(original, workspace)

    def was_killed(delay):
        start_afresh()
        process = context.Process(target=_until_killed, args=(work, workspace, delay, seconds))
        process.start()
        process.join()
        assert process.exitcode in (0, -signal.SIGALRM)
        return process.exitcode != 0

    start_afresh()
    before = state_of(workspace)
    durations = [seconds.value for _ in range(3) if not was_killed(0)]
    after = state_of(workspace)
    assert before != after

    chance, outcomes = random.Random(0), Counter()
    while outcomes.total() < kills:
        if was_killed(chance.uniform(1e-6, 1.2 * statistics.median(durations))):
            state = state_of(workspace)
            outcomes[UNDONE if state == before else DONE if state == after else DAMAGED] += 1
        else:
            durations.append(seconds.value)
    return outcomes


def _until_killed(work, workspace, delay, seconds):
    # Unhandled, the timer's signal ends a process as SIGKILL does, even inside SQLite. One sent
    # by another process could not be aimed within the milliseconds that a migration takes.
    started = time.perf_counter()
    signal.setitimer(signal.ITIMER_REAL, delay)
    work(workspace)
    signal.setitimer(signal.ITIMER_REAL, 0)
    seconds.value = time.perf_counter() - started
