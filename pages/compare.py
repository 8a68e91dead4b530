"""Is one model significantly better than another?"""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import html

from components import pickers
from components.goal import SELECTED, read_selected, selected_fields
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS, Dropdown
from components.retraining import RetrainOffer
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import link, message, model_link, score, text_table
from metricspace.analyses import compare
from metricspace.analyses.compare import CompareParams, ComparisonResult
from metricspace.analyses.default_pair import is_picked_on_test, to_compare
from metricspace.analyses.methods import methods
from metricspace.analyses.scope import Selection
from metricspace.errors import UnavailableError
from metricspace.wording import number
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import require_models

page = Page(
    "/compare",
    "Compare",
    "Is one model significantly better than another?",
    selectors=(PROBLEM, METRICS, CALIBRATION),
    one_problem=True,
)


def _seed_options(explorer: Explorer, problem: str) -> dict[str, str]:
    has_seeds = problem and methods(explorer.load(problem))
    return {"all": "Averaged", "single": "Single runs"} if has_seeds else {}


MODELS = replace(pickers.MODELS, label="Models (the first is compared with the others)")
SEEDS = Dropdown("seeds", "Seeds", _seed_options, default="all", hides=True)
SEEDS.follow_problem()
RETRAIN = RetrainOffer("compare-retraining", MODELS)
RETRAIN.wire()
COMPARED = (MODELS, SEEDS, RETRAIN.finished, *SELECTED)

METHOD = (
    "All the models are scored on the same bootstrap resamples of the test set. Significance is "
    "corrected for all the pairs and metrics, and the intervals are not, so an interval can "
    "exclude zero for a difference that is not significant."
)

Picked = tuple[str, ...]


@page.answer(*COMPARED)
def answer(explorer: Explorer, selection: Selection, picked: Picked, *chosen: Any) -> str:
    result = _comparison(explorer, selection, picked, *chosen)
    summary, are_single = result.summary, result.sides["runs"].map(len).max() == 1
    if are_single and is_picked_on_test(explorer.load(selection.problem), picked):
        return f"{summary} The default models were selected on this test set, which favours them."
    return summary


@page.panel("Differences, with paired 95% intervals", *COMPARED, sized=True, leads=True)
def differences(explorer: Explorer, selection: Selection, *chosen: Any, width: int) -> View:
    result = _comparison(explorer, selection, *chosen)
    key = "A filled dot marks a significant difference, and ↓ a metric on which lower is better."
    caption = f"{key} {result.caption} {result.settings}"
    more = result.measured.differences[["p", "margin", "rows_needed", "seeds_needed"]]
    return View(
        result.figure(width),
        _with_thresholds(result.table.join(more), result),
        caption,
        result=result,
        method=METHOD,
    )


@page.panel("Test scores", *COMPARED, graph=False)
def scores(explorer: Explorer, selection: Selection, *chosen: Any) -> View:
    result = _comparison(explorer, selection, *chosen)
    models = result.sides[["name", "learner", "threshold"]].dropna(axis=1, how="all")
    table = result.measured.scores
    names = [
        model_link(model, side.name) if len(side.runs) == 1 else side.name
        for model, side in zip(table.index, result.sides.itertuples(), strict=True)
    ]
    rows = [
        (result.metrics[metric].name, *(score(str(metric), value, 4) for value in table[metric]))
        for metric in table
    ]
    listed = text_table(["Metric", *names], rows, numeric=range(1, len(names) + 1))
    content = html.Div(listed, className="by-model")
    return View(content, models.join(table).reset_index(names="model"), result.settings)


@page.panel("Significance tests", *COMPARED, graph=False)
def tests(explorer: Explorer, selection: Selection, *chosen: Any) -> View:
    result = _comparison(explorer, selection, *chosen)
    if result.why_no_tests:
        raise UnavailableError(result.why_no_tests)
    which = "DeLong's test compares ROC AUC, and McNemar's compares accuracy."
    if not explorer.catalog.problem(selection.problem).task.has_threshold:
        which = "McNemar's test compares accuracy. DeLong's needs a binary problem."
    if result.tests.empty:
        raise UnavailableError(which, needs="metric")
    table = _with_thresholds(result.tests.drop(columns="p_holm"), result)
    rows = [
        (
            row.first,
            row.second,
            row.test,
            _p_value(row.p),
            _p_value(row.p_corrected),
            row.winner or html.Span("Not significant", className="dim"),
        )
        for row in table.itertuples()
    ]
    header = ["Model", "Against", "Test", "p", "Corrected p", "Winner"]
    caption = f"{which} The corrected p allows for all the pairs and metrics. {result.settings}"
    return View(
        html.Div(text_table(header, rows, numeric=(3, 4)), className="tests"), table, caption
    )


@page.layout
def layout(query: Query) -> list[Any]:
    retrain = html.Div(RETRAIN.field(query), className="whole-row")
    select = link("Select", "/select")
    return [
        html.Div(selected_fields(query, selects=False), className="toolbar goal"),
        differences.card(MODELS.field(query), SEEDS.field(query), retrain),
        scores.card(),
        tests.card(),
        message(["To select a model for a goal and get a rule to deploy, go to ", select, "."]),
    ]


def _comparison(
    explorer: Explorer,
    selection: Selection,
    picked: Picked,
    seeds: str,
    _retrained: str,
    *asked: Any,
) -> ComparisonResult:
    require_models(explorer, selection.problem, picked)
    selected = read_selected(explorer, selection, *asked)
    if selected.goal and not picked:
        picked = selected.models(explorer)
    ids = to_compare(explorer.load(selection.problem), picked)
    params = CompareParams(models=ids, all_seeds=seeds == "all")
    return explorer.run(compare.run, selected.selection, params, selected.goal)


def _with_thresholds(pairs: pd.DataFrame, result: ComparisonResult) -> pd.DataFrame:
    """Name both models' thresholds in a download, unless they have none."""
    own = result.sides.set_index("name")["threshold"].dropna()
    columns = {f"{side}_threshold": pairs[side].map(own) for side in ("first", "second")}
    return pairs.assign(**columns) if len(own) else pairs


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)
