"""The Upload page's button for a data set that is not shipped, and an upload after it."""

import gzip
import hashlib
import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from metricspace.study import fetch, sources
from metricspace.study.datasets import DATASETS, stored_split
from tests.live_server import wait_until
from tests.study.publisher import publishing, zipped


def made_up_covertype(split, monkeypatch):
    rows = np.random.default_rng(0).integers(1, 4, (len(split), 55))
    split["digest"] = sources.row_digests(rows)
    content = gzip.compress(pd.DataFrame(rows).to_csv(header=False, index=False).encode(), 1)
    return {"/covertype": [503], "/covertype.zip": [zipped({"covtype.data.gz": content})]}


def made_up_hospital(split, monkeypatch):
    names = ["discharge_disposition_id", "admission_type_id", "admission_source_id"]
    names += ["diag_1", "diag_2", "diag_3", *DATASETS["hospital"].not_features]
    rows = np.random.default_rng(0).integers(1, 4, (len(split), len(names)))
    content = pd.DataFrame(rows, columns=names).to_csv(index=False).encode()
    split["row"] = range(len(split))
    monkeypatch.setattr(sources, "HOSPITAL_SHA256", hashlib.sha256(content).hexdigest())
    return {"/hospital": [503, zipped({"diabetic_data.csv": content})]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("problem", "make_up"), [("covertype", made_up_covertype), ("hospital", made_up_hospital)]
)
def test_the_button_gets_the_rows_and_predictions_for_them_are_scored(
    show, dashboard, monkeypatch, problem, make_up
):
    split = stored_split(problem)
    monkeypatch.setattr(fetch, "stored_split", {problem: split}.get)
    screen = show(f"/upload?problem={problem}")
    assert "not shipped" in screen.text("upload-rows") and not screen["upload-fetch"]["hidden"]

    def shows_rows():
        screen.set("fetching-poll", n_intervals=1)
        return "test.csv" in screen.text("upload-rows")

    with publishing(monkeypatch) as publisher:
        publisher.answers = make_up(split, monkeypatch)
        screen.set("fetching-start", n_clicks=1)
        wait_until(shows_rows, 60)
    assert screen["upload-fetch"]["hidden"]

    client, address = dashboard.test_client(), f"/api/v1/problems/{problem}"
    rows = pd.read_csv(io.BytesIO(client.get(f"{address}/data/test.csv").data))
    rows["score"] = ((rows["label"] + np.random.default_rng(1).normal(size=len(rows))) / 9).round(3)
    file = io.BytesIO(rows[["id", "score"]][::-1].to_csv(index=False).encode())
    answer = client.post(f"{address}/models", data={"file": (file, "mine.csv")})
    assert answer.status_code == 201, answer.text
    (model,) = answer.json["models"]
    assert model["scores"]["AUC"] == pytest.approx(roc_auc_score(rows["label"], rows["score"]))
    assert "mine" in show(f"/model/{model['id']}").text()
