import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.server.tokens import create_token
from tests.made_up import add_problem, noisy_models

LABELS, MODELS = noisy_models(600, only=1)
SCORES, ROW = MODELS["only"], np.arange(600)
TARGET = 200


@pytest.fixture
def get(explorer):
    workspace = explorer.catalog.workspace
    client, tokens = create_server(Settings(workspace=workspace)).test_client(), {}

    def send(path, view_only=False, **query):
        if view_only not in tokens:
            tokens[view_only] = create_token(workspace, f"user-{view_only}", view_only=view_only)
        headers = {"Authorization": f"Bearer {tokens[view_only]}"}
        query = {"problem": "churn"} | query
        return client.get(f"/api/v1/{path}", query_string=query, headers=headers)

    return send


def solve_for_target(get, columns, view_only):
    """Ask for each column apart, and find the sum of slices that is the target row alone.

    Gives that row's label and score, or None if there is no such sum.
    """
    members, sums = [np.ones(600)], [[LABELS.sum(), SCORES.sum()]]
    for name, values in columns.items():
        for each in get("slices", view_only, by=name, metrics="ACC").json.get("errors", []):
            members.append(values == each["value"])
            sums.append([each["positives"] or 0, each["predicted"] * each["rows"]])
    members = np.transpose(members)
    factors = np.linalg.lstsq(members, ROW == TARGET, rcond=None)[0]
    return factors @ sums if np.allclose(members @ factors, ROW == TARGET) else None


@pytest.mark.parametrize(
    "columns",
    [
        {"a": ROW < TARGET, "b": ROW <= TARGET},
        # No two of these slices are alike: the row is c less a and b.
        {"a": ROW < 100, "b": (ROW >= 100) & (ROW < TARGET), "c": ROW <= TARGET},
    ],
)
def test_an_owner_can_solve_the_slices_for_one_row_and_a_viewer_cannot(get, explorer, columns):
    columns = {name: np.where(flags, "in", "out") for name, flags in columns.items()}
    columns["site"] = np.resize(["east", "west"], 600)
    add_problem(explorer, LABELS, MODELS, **{f"slice:{k}": each for k, each in columns.items()})

    solved = solve_for_target(get, columns, view_only=False)
    assert solved == pytest.approx([int(LABELS[TARGET]), SCORES[TARGET]], abs=1e-4)
    assert solve_for_target(get, columns, view_only=True) is None
    assert {"a", "site"} <= {each["column"] for each in get("slices", True).json["slices"]}


def test_a_viewer_gets_rounded_figures_and_no_rows_value_in_a_name(get, explorer):
    income = np.random.default_rng(0).integers(10_000, 99_999, 600)
    ward = np.where(~LABELS & (ROW < 60), "no positives", "mixed")
    add_problem(explorer, LABELS, MODELS, **{"slice:income": income, "slice:ward": ward})
    exact, coarse = (get("slices", each, metrics="AUC").json for each in (False, True))

    def values_named(answer):
        names = " ".join([answer["summary"], *(each["value"] for each in answer["slices"])])
        return set(map(int, re.findall(r"\d{5}", names))) & set(income)

    assert values_named(exact) and not values_named(coarse)
    ours, theirs = (pd.DataFrame(each["slices"][:4]) for each in (coarse, exact))
    assert ours["score"].tolist() == theirs["score"].round(2).tolist()
    assert not (ours[["rows", "positives"]] % 5).any(axis=None) and not coarse["weakest"]
    (pure,) = (each for each in coarse["errors"] if each["value"] == "no positives")
    assert pure["positives"] is pure["observed"] is pure["missed"] is None


def test_pages_of_rows_join_up_to_the_download_in_which_text_stays_text(get, explorer):
    text = [f'=HYPERLINK("{n}")' for n in ROW]
    site = np.resize(["a,b", "west"], 600)
    tied = {"only": SCORES.round(1)}
    add_problem(explorer, LABELS, tied, **{"slice:text": text, "slice:site": site})
    where = json.dumps({"site": "a,b"})
    whole = pd.read_csv(io.StringIO(get("rows.csv", where=where).text))
    pages = [get("rows", where=where, top=7, offset=n).json for n in range(0, len(whole) + 7, 7)]
    rows = [row for page in pages for row in page["rows"]]

    assert len(whole) == pages[0]["total"] == ((tied["only"] >= 0.5) != LABELS)[::2].sum()
    assert [row["id"] for row in rows] == whole["id"].tolist()
    assert [f"'{row['text']}" for row in rows] == whole["text"].tolist()
    assert set(whole["threshold"]) == {0.5}


def test_rows_are_withheld_from_a_viewer_even_once_cached(get, explorer):
    add_problem(explorer, LABELS, MODELS)
    for path in ("rows", "rows.csv"):
        assert [get(path, each).status_code for each in (False, True)] == [200, 403]


@pytest.mark.parametrize(
    "query",
    [{"where": "site"}, {"where": "[1]"}, {"where": "[" * 5000}, {"top": 10**6}, {"offset": -1}],
)
def test_odd_parameters_of_rows_are_refused(get, explorer, query):
    add_problem(explorer, LABELS, MODELS)
    assert get("rows", **query).status_code == 400
    assert get("rows", offset=10**6).json["rows"] == []


def test_a_viewer_cannot_step_a_threshold_past_single_rows(get, explorer):
    (model,) = add_problem(explorer, LABELS, MODELS)

    def steps(view_only):
        costs = np.linspace(1, 1.6, 12)
        answers = (get(f"models/{model}/confusion", view_only, fn_cost=x).json for x in costs)
        return np.diff(np.unique([np.sum(each["matrix"], axis=0)[1] for each in answers]))

    assert steps(view_only=False).min() < 20 <= steps(view_only=True).min()


def test_rows_are_those_of_the_model_selected_among_the_candidates(get, explorer):
    labels, models = noisy_models(600, strong=0.3, weak=1.5, weaker=8)
    _, *others = add_problem(explorer, labels, models)
    among_all, among_others, of_weak = (
        get("rows", fn_cost=2, **query).json["rows"]
        for query in ({}, {"candidates": ",".join(others)}, {"model": "weak"})
    )
    assert among_others == of_weak != among_all
