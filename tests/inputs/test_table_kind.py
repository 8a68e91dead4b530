import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metricspace.inputs.formats.loading import load_table, table_from_frame
from metricspace.inputs.score_tables.table_kind import looks_like_score_table

EXPORTS = sorted((Path(__file__).parents[1] / "fixtures").glob("*_tables/*.csv"))


@pytest.mark.parametrize("path", EXPORTS, ids=lambda path: path.name)
def test_exports_are_score_tables(path):
    assert looks_like_score_table(load_table(path))


@pytest.mark.parametrize(
    "text",
    [
        "name,learner,depth\na,Tree,1\nb,Tree,2\nc,Net,3",
        "model,focal_loss\na,0.3\nb,0.2",
        "model,score_test,score_val,eval_metric\na,0.9,0.8,roc_auc",
        "model,target,auc,f1\na,churn,0.9,0.5\na,fraud,0.8,0.4",
    ],
)
def test_rows_of_models_are_a_score_table(text):
    assert looks_like_score_table(table_from_frame(pd.read_csv(io.StringIO(text)), "table"))


@pytest.mark.parametrize("rows", [8, 3000])
@pytest.mark.parametrize(
    "header",
    [
        "baseline,focal_loss,weighted_loss,churn",
        "f1,f2,f3,churn",
        "auc,log_loss,f1,label",
        "id,forest,net",
        "id,score",
        "name,score,churn",
        "model,score,churn",
    ],
)
def test_rows_of_cases_are_not(header, rows):
    random = np.random.default_rng(0)
    truth, ids = np.arange(rows) % 2, [f"case {n}" for n in range(rows)]
    special = {"churn": truth, "label": truth, "id": ids, "name": ids, "model": "forest"}
    table = pd.DataFrame({n: special.get(n, random.random(rows)) for n in header.split(",")})
    assert not looks_like_score_table(table_from_frame(table, "table"))
