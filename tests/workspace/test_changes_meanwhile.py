"""What is deleted, erased or sent again while something else rests on it."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from metricspace.errors import UnavailableError
from metricspace.workspace import ensembles
from metricspace.workspace.adding.holdings import all_predictions
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.storage.catalog import Catalog
from tests.live_server import wait_until
from tests.made_up import add_problem, finished, noisy_models


def test_a_snapshot_hides_the_writes_of_others_from_its_own_thread_until_it_writes(explorer):
    first, second, _ = add_problem(explorer, *noisy_models(100, a=1, b=1, c=1))
    catalog, other = explorer.catalog, Catalog(explorer.catalog.workspace)
    with catalog.snapshot(), ThreadPoolExecutor() as pool:
        assert catalog.problem("churn").models == 3
        other.delete_model(first)
        assert pool.submit(catalog.problem, "churn").result().models == 2
        assert (catalog.problem("churn").models, catalog.model(first).name) == (3, "a")
        catalog.delete_model(second)
        assert catalog.problem("churn").models == 1


def test_a_running_download_outlives_its_models_whose_files_go_after_it(explorer):
    add_problem(explorer, *noisy_models(100, a=1, b=1, c=1))
    whole, files = "".join(all_predictions(explorer, "churn")), explorer.catalog.workspace / "files"
    download = all_predictions(explorer, "churn")
    first = next(download)
    explorer.catalog.delete_problem("churn")
    explorer.catalog.empty_bin()
    assert first + "".join(download) == whole
    wait_until(lambda: not any(files.iterdir()), seconds=30)


def test_models_of_one_name_stay_apart_in_the_download(explorer):
    labels, models = noisy_models(50, a=1, b=1, c=1, d=1)
    ids = add_problem(explorer, labels, models)
    for model, name in zip(ids, ["a", "a", "a (2)", "a"], strict=True):
        explorer.catalog.update_model(model, name=name)
    table = pd.read_csv(io.StringIO("".join(all_predictions(explorer, "churn"))))
    for name, scores in zip(["a", "a (3)", "a (2)", "a (4)"], models.values(), strict=True):
        np.testing.assert_allclose(table.loc[table["model"] == name, "score"], scores)


def test_a_file_sent_again_brings_its_new_note_and_learner_and_blanks_neither(explorer, tmp_path):
    labels, models = noisy_models(100, score=1)
    pd.DataFrame({"label": labels, **models}).to_csv(path := tmp_path / "net.csv", index=False)

    def send(**told):
        (model_id,) = add_predictions(explorer, path, "Churn", **told).models
        model = explorer.catalog.model(model_id)
        return model.note, model.learner

    assert send(note="first") == ("first", "Uploaded")
    assert send(learner="ANN") == ("first", "ANN")
    assert send(note="second") == send() == ("second", "ANN")
    assert explorer.catalog.problem("churn").models == 1


@pytest.mark.parametrize("validation", [0, 200])
def test_a_mix_needs_its_members_and_no_other_candidate(explorer, validation):
    labels, models = noisy_models(400, a=1, b=1)
    ids = add_problem(explorer, labels, models | {"c": ~labels * 1.0}, validation=validation)
    job = finished(explorer, ensembles.start_search(explorer, ids, "RMS")).id

    def predictions():
        return ensembles.predictions_table(explorer, ensembles.search_result(explorer, job))

    before = predictions()
    explorer.catalog.delete_model(ids[2])
    assert predictions().equals(before)
    explorer.catalog.delete_model(ids[0])
    with pytest.raises(UnavailableError, match="needs 1 deleted model"):
        predictions()
    explorer.catalog.restore_model(ids[0])
    assert predictions().equals(before)
