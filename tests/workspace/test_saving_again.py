"""Which rows `Evaluation.save` takes for those of a stored problem, and which names are free."""

import pandas as pd
import pytest

import metricspace
from metricspace.errors import ConflictError
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.problem_settings import change_settings
from tests.made_up import noisy_models

LABELS, MODELS = noisy_models(80, a=1, b=2)


def save(model, name="churn", labels=LABELS):
    return metricspace.evaluate(labels.astype(int), {model: MODELS[model]}).save(name)


def upload(explorer, path, name="churn", create=None, **columns):
    pd.DataFrame({**columns, "label": LABELS.astype(int), "a": MODELS["a"]}).to_csv(
        path, index=False
    )
    return add_predictions(explorer, path, name, create=create)


def test_after_a_setting_was_changed_and_changed_back(explorer):
    save("a")
    change_settings(explorer, explorer.catalog.problem("churn"), {"prevalence": 0.02})
    with pytest.raises(ConflictError):
        save("b")
    change_settings(explorer, explorer.catalog.problem("churn"), {"prevalence": None})
    assert explorer.catalog.problem(save("b")).models == 2


@pytest.mark.parametrize("columns", [{}, {"id": [f"customer {n}" for n in range(80)]}])
def test_rows_that_were_first_uploaded(explorer, tmp_path, columns):
    upload(explorer, tmp_path / "a.csv", **columns)
    assert explorer.catalog.problem(save("b")).models == 2
    with pytest.raises(ConflictError):
        save("b", labels=LABELS[::-1])


@pytest.mark.parametrize("by_upload", [False, True])
def test_a_renamed_problems_old_name_is_free(explorer, tmp_path, by_upload):
    save("b")
    explorer.catalog.rename_problem("churn", "Last year")
    assert explorer.catalog.problem("churn").name == "Last year"  # until the name is needed
    upload(explorer, tmp_path / "a.csv", create=True) if by_upload else save("a")

    for name, model in [("churn", "a"), ("Last year", "b"), ("last-year", "b")]:
        data = explorer.load(name)
        assert data.table.models["name"].tolist() == [model]
        assert data.predictions[data.find(model)]["test"] == pytest.approx(MODELS[model])
