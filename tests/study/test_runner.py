"""A small study from end to end: run here, on two processes, killed, and on a cluster."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from metricspace.analyses import metric_map
from metricspace.analyses.metric_map import (
    MetricMapParams,
)
from metricspace.analyses.scope import Selection
from metricspace.cli.main import main
from metricspace.errors import StorageError, UnavailableError
from metricspace.metrics.ranking import Rules
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD
from metricspace.study.checkpoints import Checkpoints
from metricspace.study.encoding import encode
from metricspace.study.first_stage import train_library
from metricspace.study.folder import StudyFolder
from metricspace.study.grading import HeldOut
from metricspace.study.library import plan_fits
from metricspace.study.own_table import TableOptions
from metricspace.study.retrain import retrain
from metricspace.study.runner import run_study
from metricspace.study.workers import ClusterWorkers, LocalWorkers
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from metricspace.workspace.studying.studies import table_subject
from tests.live_server import wait_until
from tests.study.tables import graded_patients, patients, split_rows


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "patients.csv"
    patients(600).to_csv(path, index=False)
    return ["study", "run", "--data", str(path), "--target", "relapse", "--name", "Relapse"]


@pytest.fixture(scope="module")
def studied(command, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit, match="0"):
        patch.setenv("METRICSPACE_WORKSPACE", str(workspace))
        main([*command, "--jobs", "1"])
    return Explorer(Catalog(workspace))


@contextmanager
def process(*arguments, **options):
    """A Python process, ended with all its children."""
    with subprocess.Popen(
        [sys.executable, "-m", *arguments], start_new_session=True, **options
    ) as it:
        try:
            yield it
        finally:
            with suppress(ProcessLookupError):
                os.killpg(it.pid, signal.SIGKILL)


def assert_same_study(table, other):
    for part in ("models", "validation", "test"):
        pd.testing.assert_frame_equal(getattr(table, part), getattr(other, part), check_exact=True)


def test_a_table_becomes_a_problem_like_any_other(studied):
    problem, table = studied.catalog.problem("Relapse"), studied.catalog.table("relapse")
    assert (problem.origin, problem.positive, problem.sizes["test"].rows) == ("study", "yes", 240)
    assert 130 < problem.models < 160
    assert table.models.value_counts("origin").to_dict() == {
        "study": 3 * problem.models,
        "ensemble": 11,
    }
    assert list(table.test.columns) == list(STANDARD)
    assert 0.85 < table.test["AUC"].max() < 0.99
    assert len(studied.run(metric_map.run, Selection("relapse"), MetricMapParams()).points) == 10
    assert set(studied.load("relapse").drawn_winners()["model"]) <= set(table.models.index)
    assert not list(studied.catalog.runs.iterdir())


def test_what_is_stored_is_what_was_scored(studied):
    table = studied.catalog.table("relapse")
    sample = [*table.models.index[::7], "relapse.avg-all"]
    predictions = [studied.catalog.predictions(model) for model in sample]
    for split in ("validation", "test"):
        scores = np.stack([each[split] for each in predictions])
        again = score_models(
            studied.load("relapse").rows[split], scores, STANDARD.values(), Rules()
        )
        stored = getattr(table, split).loc[sample].to_numpy()
        np.testing.assert_array_equal(again.values.astype(np.float32), stored)


def test_isotonic_validation_scores_are_cross_fitted(studied):
    # Fitted and scored on the same rows, an isotonic model has no miscalibration at all.
    table = studied.catalog.table("relapse")
    assert table.validation["MCB"][table.models["calibration"] == "isotonic"].median() > 0.002


@pytest.mark.parametrize("key", ["svm-0007.platt", "knn-0004.isotonic", "bag-dt-0005", "ann-0003"])
def test_a_model_is_retrained_from_its_record(studied, key):
    model = studied.catalog.model(f"relapse.{key}")
    again = retrain(model, studied.rows("relapse"))
    for split, stored in studied.catalog.predictions(model.id).items():
        assert again[split] == pytest.approx(stored, abs=1e-5)


def test_an_ensemble_is_not_retrained(studied):
    with pytest.raises(UnavailableError, match="not a single model"):
        retrain(studied.catalog.model("relapse.ens-sel-auc"), studied.rows("relapse"))


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
def test_a_killed_run_resumes_on_two_processes_with_the_same_result(command, studied, tmp_path):
    run = ["metricspace", *command, "--workspace", str(tmp_path), "--output", str(tmp_path / "out")]
    with process(*run, "--jobs", "1"):
        wait_until(lambda: len(list(tmp_path.glob("runs/*/fit-*"))) >= 5)
    finished = list(tmp_path.glob("runs/*/fit-*"))
    finished.pop().write_text("damaged")
    assert not (tmp_path / "out").exists()

    with process(*run, "--jobs", "2") as resumed:
        assert resumed.wait(300) == 0
    folder = StudyFolder(tmp_path / "out" / "relapse")
    assert folder.manifest["run"]["resumed"] == len(finished)
    assert_same_study(folder.table(), studied.catalog.table("relapse"))

    scores = folder.path / "scores.parquet"
    content = bytearray(scores.read_bytes())
    content[len(content) // 3 : len(content) // 2] = bytes(len(content) // 2 - len(content) // 3)
    scores.write_bytes(content)
    with pytest.raises(StorageError, match="damaged"):
        StudyFolder(folder.path).table()
    (folder.path / "study.json").write_text(json.dumps(folder.manifest | {"format": 99}))
    with pytest.raises(StorageError, match="newer"):
        StudyFolder(folder.path).problem()


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
def test_a_cluster_that_loses_a_worker_gives_the_same_result(command, studied, tmp_path):
    distributed = pytest.importorskip("distributed")
    on_loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    contact = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        start = ["dask", "scheduler", "--port", "0", "--scheduler-file", contact, *on_loopback]
        stack.enter_context(process(*start))
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        workers = []
        for name in ("first", "second"):
            (home := tmp_path / name).mkdir()
            start = ["dask", "worker", address, "--nthreads", "1", "--no-nanny", *on_loopback]
            workers.append(
                stack.enter_context(process(*start, "--local-directory", home, cwd=home))
            )
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)

        workspace = tmp_path / "workspace"
        run = ["metricspace", *command, "--workspace", workspace, "--scheduler", address]
        with process(*run, stderr=subprocess.PIPE, text=True) as study:
            wait_until(lambda: study.poll() or len(list(workspace.glob("runs/*/fit-*"))) >= 3)
            workers[0].kill()
            assert study.poll() is None, study.stderr.read()
            _, errors = study.communicate(timeout=300)
    assert study.returncode == 0 and "Failed" not in errors, errors
    assert_same_study(Catalog(workspace).table("relapse"), studied.catalog.table("relapse"))


@pytest.mark.slow
def test_a_multiclass_study_is_the_same_on_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    graded_patients().to_csv(tmp_path / "rows.csv", index=False)
    explorer, options = Explorer(Catalog(tmp_path)), TableOptions("grade")
    subject = table_subject(explorer, tmp_path / "rows.csv", "Grades", options)

    def study(workers, folder):
        return run_study(subject.problem, subject.rows, "quick", workers, folder, lambda *_: None)

    here = study(LocalWorkers(), tmp_path / "here")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, **options) as cluster:
        there = study(ClusterWorkers(cluster.scheduler_address), tmp_path / "there")
    assert here.run["failures"] == [] and len(here.models) == 2 * here.problem.models + 11
    pd.testing.assert_frame_equal(here.models, there.models, check_exact=True)


def test_a_bad_cluster_address_is_a_plain_error():
    pytest.importorskip("distributed")
    with pytest.raises(UnavailableError, match="No Dask scheduler answers at nonsense://"):
        next(ClusterWorkers("nonsense://127.0.0.1").run(None, []))


def test_a_failed_fit_is_reported_and_equal_models_count_once(tmp_path):
    rows = split_rows()
    examples, answers = encode(rows), HeldOut.of(rows, Rules())
    tree = next(plan_fits(examples, "quick"))
    broken = replace(tree, models=(tree.models[0] | {"criterion": "guesswork"},))
    repeated = replace(tree, models=tree.models[:2])
    checkpoints = Checkpoints(tmp_path, LocalWorkers())
    library = train_library(
        examples, answers, [broken, tree, repeated], checkpoints, lambda _: None
    )
    assert list(library.predictions) == ["dt-0002", "dt-0003", "dt-0004"]
    assert (library.duplicates, len(library.models)) == (2, 9)
    [failure] = checkpoints.failures
    assert failure.startswith("DT guesswork") and "criterion" in failure
