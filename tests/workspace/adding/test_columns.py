"""Weights and slice columns: from a file to a stored problem, and out again."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import metricspace
from metricspace.errors import ConflictError, InputError
from metricspace.inputs.options import ReadingOptions
from metricspace.workspace.adding.columns import read_columns
from metricspace.workspace.adding.holdings import all_predictions
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.downloads import split_rows
from metricspace.workspace.problem_settings import change_settings
from tests.made_up import noisy_models

LABELS, MODELS = noisy_models(120, forest=0.5, net=1.5)
WEIGHTS = np.random.default_rng(0).uniform(1, 9, 120).round(2)
SITES = np.tile(["north", "None", "=south"], 40)
TABLE = pd.DataFrame({"id": range(120), "label": LABELS * 1, "score": MODELS["forest"]})


@pytest.fixture
def add(explorer, tmp_path):
    def add(table, problem="Survey", **options):
        table.to_csv(tmp_path / "sent.csv", index=False)
        return add_predictions(explorer, tmp_path / "sent.csv", problem, ReadingOptions(**options))

    return add


def precisions(explorer, problem="survey"):
    return explorer.catalog.table(problem).test["APR"].tolist()


def expected(*models, weights=WEIGHTS):
    return pytest.approx(
        [average_precision_score(LABELS, MODELS[each], sample_weight=weights) for each in models]
    )


def test_only_what_is_named_is_used_and_stored(explorer, add):
    add(TABLE.assign(n=WEIGHTS, site=SITES, name="Ann", weight=70), weight="n", slice="site")
    assert precisions(explorer) == expected("forest")
    assert list(explorer.rows("survey")) == ["id", "split", "label", "weight", "slice:site"]
    assert explorer.load("survey").rows["test"].columns["site"].tolist() == list(SITES)
    assert not explorer.catalog.problem("survey").warnings


@pytest.mark.parametrize("bad", [-1, None, np.inf, "heavy"])
def test_a_bad_weight_is_refused_by_line_even_if_gaps_are_dropped(add, bad):
    weights = [*WEIGHTS[:16], bad, *WEIGHTS[17:]]
    with pytest.raises(InputError, match="line 18"):
        add(TABLE.assign(w=weights), weight="w", drop_missing=True)


def test_a_class_without_weight_is_refused(add):
    with pytest.raises(InputError, match="Every positive test row has a weight of 0"):
        add(TABLE.assign(w=~LABELS * 1), weight="w")


def test_later_files_use_the_problems_weights_and_may_not_disagree(explorer, add):
    add(TABLE.assign(n=WEIGHTS), weight="n")
    later = TABLE.assign(score=MODELS["net"])
    add(later)
    add(later.assign(n=WEIGHTS / 7)[::-1])
    assert precisions(explorer) == expected("forest", "net")
    other = np.where(TABLE.index == 16, 50, WEIGHTS)
    for column in ("n", "sample_weight"):
        with pytest.raises(ConflictError, match=f'line 18: "{column}" does not match.* 1 of 120'):
            add(later.assign(**{column: other}))


@pytest.mark.parametrize("options", [{"weight": "w"}, {"prevalence": 0.1}])
def test_a_later_file_does_not_change_how_the_others_are_scored(explorer, add, options):
    add(TABLE)
    with pytest.raises(ConflictError, match="change its settings"):
        add(TABLE.assign(w=WEIGHTS), **options)


def test_the_models_of_a_long_table_must_agree_on_a_rows_weight(explorer, add):
    parts = [TABLE.assign(model=name, score=MODELS[name], w=WEIGHTS) for name in MODELS]
    long = pd.concat([parts[0], parts[1][::-1]], ignore_index=True)
    add(long, weight="w")
    assert precisions(explorer) == expected("forest", "net")
    with pytest.raises(InputError, match=r'line 122: "w" differs.*line 121'):
        add(long.assign(w=long["w"].mask(long.index == 120, 99)), "Other", weight="w")


def test_downloads_carry_the_weights_and_can_be_added_again(explorer, add):
    add(TABLE.assign(n=WEIGHTS, site=SITES), weight="n", slice="site")
    download = pd.read_csv(io.StringIO("".join(all_predictions(explorer, "survey"))))
    add(download, "Copy", weight="weight")
    assert precisions(explorer, "copy") == expected("forest")
    rows = split_rows(explorer, "survey", "test")
    assert list(rows) == ["id", "weight", "site", "label"]
    add(rows.assign(score=MODELS["net"]))
    assert precisions(explorer) == expected("forest", "net")


def test_slices_may_have_the_names_of_our_own_columns(explorer, add):
    own = {"weight": WEIGHTS, "group": SITES, "model": SITES, "zip": ["01", "1"] * 60}
    add(TABLE.assign(**own), slice=list(own))
    add(TABLE.assign(score=MODELS["net"], **own))
    rows = explorer.load("survey").rows["test"]
    assert (rows.weights, rows.groups) == (None, None)
    assert rows.columns.to_dict("list") == {name: list(each) for name, each in own.items()}
    assert precisions(explorer) == expected("forest", "net", weights=None)


def test_columns_are_added_by_id_with_or_without_a_model(explorer, add, tmp_path):
    add(TABLE)
    people = pd.DataFrame({"id": range(150), "age": range(150)}).sample(frac=1, random_state=0)
    assert add(people, slice="age").models == []
    add(TABLE.assign(score=MODELS["net"], site=SITES)[::-1], slice="site")
    people.assign(n=people["id"] + 1, smoker=people["id"] % 2).to_csv(tmp_path / "people.csv")
    problem = explorer.catalog.problem("survey")
    columns = read_columns(explorer, tmp_path / "people.csv", problem, ReadingOptions(weight="n"))
    change_settings(explorer, problem, {}, columns)

    stored = explorer.load("survey").rows["test"].columns
    assert stored.to_dict("list") == {"age": list(range(120)), "site": list(SITES)}
    assert precisions(explorer) == expected("forest", "net", weights=np.arange(1, 121))
    with pytest.raises(InputError, match="missing 1 of the 120 test ids"):
        add(people[people["id"] != 7], slice="age")


def test_a_group_of_two_values_is_pointed_to_slices(add):
    added = add(TABLE.assign(sex=["f", "m"] * 60), group="sex")
    assert any("a column to slice by" in notice for notice in added.notices)


def test_a_saved_evaluation_keeps_weights_prevalence_and_slices(explorer):
    table = TABLE.assign(n=WEIGHTS, site=SITES)
    found = metricspace.read(table, weight="n", prevalence=0.02, slice="site")
    found.save("Survey")
    data = explorer.load("survey")
    assert (data.problem.weight, data.problem.prevalence) == ("n", 0.02)
    assert data.rows["test"].positive_rate == pytest.approx(0.02)
    assert data.rows["test"].columns["site"].tolist() == list(SITES)
    assert precisions(explorer) == found.scores("APR").table["APR"].tolist()
